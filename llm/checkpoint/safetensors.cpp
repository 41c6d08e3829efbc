#include "llm/checkpoint/safetensors.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "common/bf16.hpp"
#include "common/buffer.hpp"
#include "common/f16.hpp"
#include "common/support/files.hpp"
#include "common/support/json.hpp"
#include "common/support/text.hpp"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
              "numbers are stored as they lie in memory");

namespace pop {
namespace {

constexpr int64_t piece = 1 << 20;  // numbers that pass through the host's memory at a time

int64_t element_bytes(const JsonField& type) {
  const std::pair<const char*, int> known[] = {
      {"BOOL", 1}, {"U8", 1},  {"I8", 1},  {"F8_E4M3", 1}, {"F8_E5M2", 1},
      {"U16", 2},  {"I16", 2}, {"F16", 2}, {"BF16", 2},    {"U32", 4},
      {"I32", 4},  {"F32", 4}, {"U64", 8}, {"I64", 8},     {"F64", 8}};
  for (const auto& [name, bytes] : known) {
    if (type.text() == name) return bytes;
  }
  throw InputError(type.origin(), " is ", excerpt(dumped(type.value())),
                   ", which is not a type that we know");
}

bool all_finite(const std::vector<float>& values) {
  int others = 0;  // a loop with no early end can run in vectors
#pragma omp simd reduction(| : others)
  for (size_t i = 0; i < values.size(); ++i) others |= !(std::fabs(values[i]) <= FLT_MAX);
  return others == 0;
}

void widen(std::vector<float>& values, const std::vector<uint16_t>& halves, bool f16) {
  if (f16) {
    std::transform(halves.begin(), halves.end(), values.begin(), from_f16);
    return;
  }
  float* to = values.data();
  const uint16_t* from = halves.data();
#pragma omp simd
  for (size_t i = 0; i < halves.size(); ++i) to[i] = from_bf16(from[i]);
}

// The sum of (2i + 1) times the bits of number i, modulo 2^64. These numbers begin at i = `first`.
uint64_t checksum(const std::vector<float>& values, uint64_t first) {
  uint64_t sum = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    uint32_t bits;
    std::memcpy(&bits, &values[i], sizeof bits);
    sum += (2 * (first + i) + 1) * bits;
  }
  return sum;
}

template <class Visit>
void for_each_piece(Tensor tensor, const Visit& visit) {
  for (int64_t first = 0; first < tensor.count(); first += piece) {
    visit(download(tensor.flat().slice(0, first, std::min(piece, tensor.count() - first))), first);
  }
}

// What people end up with when a download goes wrong.
void refuse_impostors(const std::string& path, std::string start) {
  const bool tiny = start.size() < 10;
  const auto begins = [&](const char* text) { return start.rfind(text, 0) == 0; };
  if (begins("version https://git-lfs")) {
    throw InputError(path, " is a Git LFS pointer, not the weights: run `git lfs pull`");
  }
  if (start.size() > 8 && start[8] == '{') return;
  if (begins("PK\3\4") || begins("\x80\2")) {
    throw InputError(path, " is a PyTorch pickle: save the model as safetensors");
  }
  start.erase(0, start.find_first_not_of(" \t\r\n\xef\xbb\xbf"));
  if (begins("<")) throw InputError(path, " is an HTML page, not weights: download it again");
  if (tiny) throw InputError(path, " is cut short: fetch or copy it again");
  throw InputError(path, " is not a safetensors file");
}

Metadata texts_of(const JsonField& object) {
  Metadata texts;
  for (const auto& [key, value] : object.members()) texts[key] = value.text();
  return texts;
}

Safetensors::Entry parse_entry(const std::string& name, const JsonField& json) {
  const std::vector<JsonField> offsets = json["data_offsets"].items();
  if (offsets.size() != 2) throw InputError(json.origin(), " should have two data_offsets");
  Safetensors::Entry entry = {name,
                              json["dtype"].text(),
                              {},
                              offsets[0].integer(0, INT64_MAX),
                              offsets[1].integer(0, INT64_MAX)};
  int64_t bytes = element_bytes(json["dtype"]);
  if (!json["shape"]) json["shape"].refuse("a list");
  for (const JsonField& size : json["shape"].items()) {
    entry.shape.push_back(size.integer(0, INT64_MAX));
    if (__builtin_mul_overflow(bytes, entry.shape.back(), &bytes)) {
      throw InputError(json.origin(), " has a shape whose size overflows");
    }
  }
  if (entry.end - entry.begin != bytes) {
    throw InputError(json.origin(), " needs ", bytes, " bytes for its shape, but its offsets span ",
                     entry.end - entry.begin);
  }
  return entry;
}

}  // namespace

bool Safetensors::Entry::has_shape(const Shape& wanted) const {
  return std::equal(shape.begin(), shape.end(), wanted.sizes, wanted.sizes + wanted.rank);
}

std::string Safetensors::Entry::shape_text() const {
  std::string text;
  for (const int64_t size : shape) text += concat(text.empty() ? "" : ", ", size);
  return "[" + text + "]";
}

Safetensors::Safetensors(const std::string& path) : path_(path) {
  std::error_code error;
  std::ignore = std::filesystem::file_size(path, error);  // opening a pipe would wait for ever
  if (error) throw InputError("cannot open ", path, " as an ordinary file: ", error.message());
  file_.open(path, std::ios::binary | std::ios::ate);
  if (!file_) throw InputError("cannot open ", path, ": ", std::strerror(errno));
  const int64_t size = file_.tellg();

  std::string opening(std::min<int64_t>(size, 64), '\0');
  read_bytes(opening.data(), 0, opening.size());
  refuse_impostors(path, opening);
  const auto expect_bytes = [&](int64_t start, int64_t bytes) {
    if (bytes <= size - start) return;
    throw InputError(path, " is cut short: it ends ", with_commas(bytes - (size - start)),
                     " bytes too early. Fetch or copy it again");
  };
  uint64_t length = 0;
  read_bytes(&length, 0, sizeof length);
  if (length > longest_json) throw InputError(path, " claims a header of over 100 MB");
  expect_bytes(sizeof length, length);
  std::string header(length, '\0');
  read_bytes(header.data(), sizeof length, length);
  data_start_ = sizeof length + length;

  const JsonField table = parse_json(header, "the header of " + path);
  for (const auto& [name, json] : table.members()) {
    if (name != "__metadata__") entries_.push_back(parse_entry(name, json));
  }
  metadata_ = texts_of(table["__metadata__"]);
  if (metadata_.count("format_version") && metadata_.count("checksums")) {
    checksums_ = texts_of(parse_json(metadata("checksums"), "the checksums in " + path));
  }

  std::sort(entries_.begin(), entries_.end(), [](const Entry& a, const Entry& b) {
    return a.begin != b.begin ? a.begin < b.begin : a.end < b.end;
  });
  int64_t end = 0;
  for (const Entry& entry : entries_) {
    if (entry.begin < end)
      throw InputError(path, ": ", excerpt(entry.name), " overlaps the tensor before it");
    if (entry.begin > end) throw InputError(path, " has a hole before ", excerpt(entry.name));
    end = entry.end;
  }
  expect_bytes(data_start_, end);
  if (const int64_t rest = size - data_start_ - end; rest > 0) {
    throw InputError(path, " has ", with_commas(rest), " bytes after its last tensor");
  }
}

std::string Safetensors::metadata(const std::string& key) const {
  return metadata_.count(key) ? metadata_.at(key) : "";
}

void Safetensors::read_bytes(void* to, int64_t offset, int64_t bytes) const {
  if (file_.seekg(offset).read(static_cast<char*>(to), bytes)) return;
  throw InputError("cannot read ", path_, ": ", file_.eof() ? "it shrank" : std::strerror(errno));
}

void Safetensors::read(Tensor to, const Entry& entry) const {
  if (entry.type != "F32" && entry.type != "F16" && entry.type != "BF16") {
    throw InputError(path(), ": ", excerpt(entry.name), " is ", entry.type,
                     ", not F32, F16 or BF16");
  }
  if (!entry.has_shape(to.shape)) {
    throw InputError(path(), ": ", excerpt(entry.name), " is ", excerpt(entry.shape_text()),
                     ", not ", to.shape);
  }
  std::vector<float> values;
  std::vector<uint16_t> halves;
  uint64_t sum = 0;
  for (int64_t first = 0; first < to.count(); first += piece) {
    const int64_t count = std::min(piece, to.count() - first);
    values.resize(count);
    if (entry.type == "F32") {
      read_bytes(values.data(), data_start_ + entry.begin + 4 * first, 4 * count);
      sum += checksum(values, first);
    } else {
      halves.resize(count);
      read_bytes(halves.data(), data_start_ + entry.begin + 2 * first, 2 * count);
      widen(values, halves, entry.type == "F16");
    }
    if (!all_finite(values))
      throw InputError(path(), ": ", excerpt(entry.name), " holds NaN or infinity");
    copy(to.flat().slice(0, first, count), view(values));
  }
  if (entry.type == "F32" && checksums_.count(entry.name) &&
      checksums_.at(entry.name) != concat(sum)) {
    throw InputError(path(), " is damaged: ", excerpt(entry.name),
                     " does not match its checksum. Fetch or copy it again");
  }
}

std::string checksums(const std::vector<NamedTensor>& tensors) {
  Metadata all;
  for (const auto& [name, tensor] : tensors) {
    uint64_t sum = 0;
    for_each_piece(tensor,
                   [&](const auto& values, int64_t first) { sum += checksum(values, first); });
    all[name] = concat(sum);
  }
  return dumped(all);
}

void write_safetensors(const std::string& path, const std::vector<NamedTensor>& tensors,
                       Metadata metadata) {
  metadata["format"] = "pt";
  Json table = {{"__metadata__", metadata}};
  int64_t end = 0;
  for (const auto& [name, tensor] : tensors) {
    const std::vector<int64_t> shape(tensor.shape.sizes, tensor.shape.sizes + tensor.rank());
    table[name] = {
        {"dtype", "F32"}, {"shape", shape}, {"data_offsets", {end, end + tensor.bytes()}}};
    end += tensor.bytes();
  }
  std::string header = dumped(table);
  header.resize((header.size() + 7) / 8 * 8, ' ');  // so that the numbers are aligned
  const uint64_t length = header.size();

  NewFile file(path);
  file.write(&length, sizeof length);
  file.write(header.data(), length);
  for (const NamedTensor& named : tensors) {
    for_each_piece(named.tensor, [&](const std::vector<float>& values, int64_t) {
      if (!all_finite(values)) {
        throw std::runtime_error(
            concat(named.name, " holds NaN or infinity, so ", path, " is not saved"));
      }
      file.write(values.data(), 4 * values.size());
    });
  }
  file.commit();
}

}  // namespace pop
