#include "llm/data/data_file.hpp"

#include <tables_py.h>

#include <algorithm>
#include <cctype>
#include <csignal>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>
#include <utility>

#include "01_embedding/tokenizers/words.hpp"
#include "common/error.hpp"
#include "common/support/process.hpp"
#include "common/support/text.hpp"

namespace pop {
namespace {

using namespace std::string_view_literals;

constexpr size_t piece_bytes = 1 << 16;

bool among(const std::string& word, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

// The start of a file as text, to tell its format by.
std::string decoded_head(const ByteStream& bytes) {
  std::string_view rest = bytes.head();
  const auto source = [&rest](char* into, size_t count) {
    count = rest.copy(into, count);
    rest.remove_prefix(count);
    return count;
  };
  std::string text;
  TextReader(bytes.path(), source, Reading::verbatim, ByteStream::head_bytes / 2).read(text);
  return tidied(std::move(text));
}

// A first line of bare names, such as id,text, and as many cells in each row after it. Prose has a
// space after its commas, and not the same number of them in every line.
bool looks_like_csv(std::string_view head) {
  const std::string_view names = head.substr(0, head.find('\n'));
  const size_t first_mark = names.find_first_of(",;\t");
  const char delimiter = first_mark == names.npos ? ',' : names[first_mark];
  const auto belongs = [&](char c) {
    return std::isalnum(c & 0xff) || c == delimiter || "_-\""sv.find(c) != names.npos;
  };
  if (!std::all_of(names.begin(), names.end(), belongs)) return false;
  if (std::none_of(names.begin(), names.end(), [](char c) { return c >= 'A'; })) return false;
  if (first_mark == names.npos ? names != "text" : names.back() == delimiter) return false;

  const int64_t wanted = std::count(names.begin(), names.end(), delimiter);
  int64_t delimiters = 0, rows = 0;
  bool quoted = false;
  for (size_t at = names.size() + 1; at < head.size(); ++at) {
    quoted ^= head[at] == '"' && delimiter != '\t';
    delimiters += !quoted && head[at] == delimiter;
    if (quoted || head[at] != '\n' || head[at - 1] == '\n') continue;
    if (std::exchange(delimiters, 0) != wanted) return false;
    ++rows;
  }
  return rows > 0 || delimiters > 0;
}

}  // namespace

std::string extension_of(const std::string& path) {
  std::filesystem::path name = lower_case(std::filesystem::path(path).filename().string());
  if (among(name.extension(), {".gz", ".xz", ".bz2", ".zst", ".zstd"})) name = name.stem();
  return name.has_extension() ? name.extension().string().substr(1) : "";
}

DataFile::DataFile(const std::string& path, const std::string& format, Reading reading)
    : bytes_(path), reading_(reading), format_(format) {
  const std::string_view head = bytes_.head();
  if (format == "text") return;
  if (head.size() > 262 &&
      (head.substr(257, 6) == "ustar\0"sv || head.substr(257, 7) == "ustar  ")) {
    throw InputError(path, " is a tar archive. Unpack it with tar -xf, and name the folder");
  }
  if (starts_with(head, "PAR1\x15")) {
    format_ = "parquet";
  } else if (starts_with(head, "ARROW1\0"sv) || starts_with(head, "\xff\xff\xff\xff")) {
    format_ = "arrow";
  } else if (format.empty()) {
    format_ = find_format();
  }
}

std::string DataFile::find_format() {
  const std::string extension = extension_of(bytes_.path());
  const std::string head = decoded_head(bytes_);  // which refuses a PDF, a Git LFS pointer and such
  if (among(extension, {"json", "jsonl", "ndjson"})) return "json";
  if (among(extension, {"csv", "tsv"})) return "csv";
  if (among(extension, {"parquet", "arrow"})) return extension;
  if (!among(extension, {"txt", "text", "md"})) {
    return looks_like_json_rows(head) ? "json" : looks_like_csv(head) ? "csv" : "text";
  }
  if (reading_ == Reading::tidy && looks_like_json_rows(head, true)) {
    throw InputError(bytes_.path(), " is named as text, but holds rows in JSON. Add --format json ",
                     "for their documents, or --format text to keep the braces");
  }
  return "text";
}

TextReader DataFile::text_reader(Reading reading) {
  const auto source = [this](char* into, size_t count) { return bytes_.read(into, count); };
  return {bytes_.path(), source, reading, piece_bytes};
}

void DataFile::read_text(const std::function<void(std::string_view)>& visit) {
  TextReader reader = text_reader(has_rows() ? Reading::tidy : reading_);
  for (std::string piece; reader.read(piece); piece.clear()) {
    if (!piece.empty()) visit(piece);
  }
}

void DataFile::read_rows(const Columns& wanted, const RowVisitor& visit) {
  if (format_ != "json") return read_table(wanted, visit);
  JsonRows rows(bytes_.path() + ", line ", visit);
  read_text([&](std::string_view piece) { rows.feed(piece); });
  rows.finish();
}

Json DataFile::first_row() const {
  Json first;
  JsonRows rows("", [&](const Json& row, const std::string&) {
    if (first.is_null()) first = row;
  });
  try {
    if (format_ == "json") rows.feed(decoded_head(bytes_));
    rows.finish();
  } catch (const InputError&) {  // the head ends in the middle of a row
  }
  return first;
}

// tables.py turns a table into JSON Lines.
void DataFile::read_table(const Columns& wanted, const RowVisitor& visit) {
  const std::string& path = bytes_.path();
  const bool csv = format_ == "csv", by_path = !csv && bytes_.is_plain_file();
  Command script{python_command(tables_py, csv ? "" : "pyarrow", path) +
                 Words{format_, by_path ? path : "-"} + wanted};

  std::optional<TextReader> reader;
  if (csv) reader = text_reader(Reading::tidy);
  if (!by_path) {
    script.input = [&] {
      std::string piece(csv ? 0 : piece_bytes, '\0');
      if (!csv) piece.resize(bytes_.read(piece.data(), piece.size()));
      while (csv && piece.empty() && reader->read(piece)) continue;
      return piece;
    };
  }
  JsonRows rows(path + ", row ", visit);
  int64_t written = 0;
  script.output = [&](std::string_view piece) {
    bytes_.expect_modest(written += static_cast<int64_t>(piece.size()));
    rows.feed(piece);
  };

  const Exit exit = run_process(script);
  if (exit.signal == SIGINT) std::raise(SIGINT);
  const Words lines = split(exit.err, '\n');
  const std::string last = lines.empty() ? concat("status ", exit.status) : lines.back();
  if (exit.status == 2) throw InputError(path, " ", last);
  if (exit.status != 0) throw InputError("Python failed to read ", path, ": ", excerpt(last));
  rows.finish();
}

}  // namespace pop
