#include "03_training_loop/files/safetensors.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "03_training_loop/files/excerpt.hpp"
#include "common/bf16.hpp"
#include "common/buffer.hpp"
#include "common/files.hpp"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
              "numbers are stored as they lie in memory");

namespace pop {
namespace {

constexpr int64_t piece = 1 << 20;  // numbers that pass through the host's memory at a time

int64_t element_bytes(const Json& type) {
  const std::pair<const char*, int> known[] = {
      {"BOOL", 1}, {"U8", 1},  {"I8", 1},  {"F8_E4M3", 1}, {"F8_E5M2", 1},
      {"U16", 2},  {"I16", 2}, {"F16", 2}, {"BF16", 2},    {"U32", 4},
      {"I32", 4},  {"F32", 4}, {"U64", 8}, {"I64", 8},     {"F64", 8}};
  for (const auto& [name, bytes] : known) {
    if (type.text() == name) return bytes;
  }
  throw InputError(type.origin(), " is ", excerpt(type.dump()),
                   ", which is not a type that we know");
}

// A sign, five bits of exponent and ten of fraction.
float from_f16(uint16_t bits) {
  const int exponent = bits >> 10 & 31, fraction = bits & 1023;
  const float size = exponent == 0 ? std::ldexp(static_cast<float>(fraction), -24)
                     : exponent < 31
                         ? std::ldexp(static_cast<float>(1024 + fraction), exponent - 25)
                     : fraction == 0 ? INFINITY
                                     : NAN;
  return bits >> 15 ? -size : size;
}

bool all_finite(const std::vector<float>& values) {
  return std::all_of(values.begin(), values.end(), [](float x) { return std::isfinite(x); });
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
void refuse_impostors(const disk::File& file) {
  std::string start(std::min<int64_t>(file.size(), 64), '\0');
  file.read(start.data(), 0, start.size());
  const auto begins = [&](const char* text) { return start.rfind(text, 0) == 0; };
  if (begins("version https://git-lfs")) {
    throw InputError(file.path(), " is a Git LFS pointer, not the weights: run `git lfs pull`");
  }
  if (start.size() > 8 && start[8] == '{') return;
  if (begins("PK\3\4") || begins("\x80\2")) {
    throw InputError(file.path(), " is a PyTorch pickle: save the model as safetensors");
  }
  start.erase(0, start.find_first_not_of(" \t\r\n\xef\xbb\xbf"));
  if (begins("<"))
    throw InputError(file.path(), " is an HTML page, not weights: download it again");
  if (file.size() < 10) throw InputError(file.path(), " is cut short: fetch or copy it again");
  throw InputError(file.path(), " is not a safetensors file");
}

Safetensors::Entry parse_entry(const std::string& name, const Json& json) {
  const std::vector<Json> offsets = json["data_offsets"].items();
  if (offsets.size() != 2) throw InputError(json.origin(), " should have two data_offsets");
  Safetensors::Entry entry = {name,
                              json["dtype"].text(),
                              {},
                              offsets[0].integer(0, INT64_MAX),
                              offsets[1].integer(0, INT64_MAX)};
  int64_t bytes = element_bytes(json["dtype"]);
  for (const Json& size : json["shape"].items()) {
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

Safetensors::Safetensors(const std::string& path) : file_(path) {
  refuse_impostors(file_);
  const auto expect_bytes = [&](int64_t start, int64_t bytes) {
    if (bytes <= file_.size() - start) return;
    throw InputError(path, " is cut short: it ends ", with_commas(bytes - (file_.size() - start)),
                     " bytes too early. Fetch or copy it again");
  };
  uint64_t length = 0;
  file_.read(&length, 0, sizeof length);
  if (length > Json::max_file_bytes) throw InputError(path, " claims a header of over 100 MB");
  expect_bytes(sizeof length, length);
  std::string header(length, '\0');
  file_.read(header.data(), sizeof length, length);
  data_start_ = sizeof length + length;

  for (const auto& [name, json] : Json::parse(header, "the header of " + path).members()) {
    if (name != "__metadata__") {
      entries_.push_back(parse_entry(name, json));
    } else if (json.dump() != "null") {
      for (const auto& member : json.members()) member.second.text();  // refuses anything else
      metadata_ = json;
    }
  }
  if (metadata_.has("format_version") && metadata_.has("checksums")) {
    checksums_ = Json::parse(metadata_["checksums"].text(), "the checksums in " + path);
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
  if (const int64_t rest = file_.size() - data_start_ - end; rest > 0) {
    throw InputError(path, " has ", with_commas(rest), " bytes after its last tensor");
  }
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
      file_.read(values.data(), data_start_ + entry.begin + 4 * first, 4 * count);
    } else {
      halves.resize(count);
      file_.read(halves.data(), data_start_ + entry.begin + 2 * first, 2 * count);
      std::transform(halves.begin(), halves.end(), values.begin(),
                     entry.type == "F16" ? from_f16 : from_bf16);
    }
    if (!all_finite(values))
      throw InputError(path(), ": ", excerpt(entry.name), " holds NaN or infinity");
    sum += checksum(values, first);
    copy(to.flat().slice(0, first, count), view(values));
  }
  if (entry.type == "F32" && checksums_.has(entry.name) &&
      checksums_[entry.name].text() != concat(sum)) {
    throw InputError(path(), " is damaged: ", excerpt(entry.name),
                     " does not match its checksum. Fetch or copy it again");
  }
}

std::string checksums(const std::vector<NamedTensor>& tensors) {
  Json all;
  for (const auto& [name, tensor] : tensors) {
    uint64_t sum = 0;
    for_each_piece(tensor,
                   [&](const auto& values, int64_t first) { sum += checksum(values, first); });
    all.set(name, concat(sum));
  }
  return all.dump();
}

void write_safetensors(const std::string& path, const std::vector<NamedTensor>& tensors,
                       Json metadata) {
  Json table = Json().set("__metadata__", metadata.set("format", "pt"));
  int64_t end = 0;
  for (const auto& [name, tensor] : tensors) {
    const std::vector<Json> shape(tensor.shape.sizes, tensor.shape.sizes + tensor.rank());
    table.set(name, Json()
                        .set("dtype", "F32")
                        .set("shape", Json::array(shape))
                        .set("data_offsets", Json::array({end, end + tensor.bytes()})));
    end += tensor.bytes();
  }
  std::string header = table.dump();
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
