#include <iconv.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <memory>
#include <utility>

#include "01_embedding/text.hpp"
#include "01_embedding/text/utf8.hpp"
#include "common/error.hpp"

namespace pop {
namespace {

using namespace std::string_view_literals;

struct Mark {
  std::string_view bytes;
  const char* encoding;  // as iconv names it
};

constexpr Mark marks[] = {{"\xef\xbb\xbf"sv, "UTF-8"},
                          {"\xff\xfe\0\0"sv, "UTF-32LE"},
                          {"\0\0\xfe\xff"sv, "UTF-32BE"},
                          {"\xff\xfe"sv, "UTF-16LE"},
                          {"\xfe\xff"sv, "UTF-16BE"}};

// Files that people mistake for text, by how they begin.
struct Format {
  std::string_view bytes, advice;
};

constexpr Format formats[] = {
    {"%PDF-"sv, "a PDF. Extract its text first, as with pdftotext"},
    {"PK\3\4"sv, "a ZIP archive or an office document. Unpack it, or save it as plain text or CSV"},
    {"\xd0\xcf\x11\xe0"sv, "an office document. Save it as plain text or CSV"},
    {"{\\rtf"sv, "rich text (RTF). Save it as plain text"},
    {"\x1f\x8b"sv, "compressed. Unpack it with gunzip"},
    {"\x28\xb5\x2f\xfd"sv, "compressed. Unpack it with unzstd"},
    {"\xfd\x37zXZ"sv, "compressed. Unpack it with unxz"},
    {"BZh91AY&SY"sv, "compressed. Unpack it with bunzip2"},
    {"PAR1\x15"sv, "a Parquet table. Export its text as JSON Lines or plain text"},
    {"version https://git-lfs"sv, "a Git LFS pointer. Fetch the real file with git lfs pull"}};

constexpr size_t telling_bytes = 32;  // enough for any mark or format above

// \r\n and \r become \n, even where a piece ends between the two.
void unify_line_ends(std::string& text, size_t from, bool& after_return) {
  if (!after_return && text.find('\r', from) == std::string::npos) return;
  size_t kept = from;
  for (size_t i = from; i < text.size(); ++i) {
    const char byte = text[i];
    if (byte != '\n' || !after_return) text[kept++] = byte == '\r' ? '\n' : byte;
    after_return = byte == '\r';
  }
  text.resize(kept);
}

TextReader::Source file_source(const std::string& path) {
  std::FILE* opened = std::fopen(path.c_str(), "rb");
  if (!opened) throw InputError("cannot read ", path, ": ", std::strerror(errno));
  const std::shared_ptr<std::FILE> file(opened, [](std::FILE* each) { std::fclose(each); });
  struct stat status;
  if (fstat(fileno(opened), &status) == 0 && S_ISDIR(status.st_mode)) {
    throw InputError(path, " is a folder. Name a text file in it, or join its files with cat");
  }
  return [file, path](char* bytes, size_t count) {
    const size_t got = std::fread(bytes, 1, count, file.get());
    if (std::ferror(file.get())) throw InputError("cannot read ", path, ": ", std::strerror(errno));
    return got;
  };
}

}  // namespace

TextReader::TextReader(const std::string& path, Reading reading, size_t piece_bytes)
    : TextReader(path, file_source(path), reading, piece_bytes) {}

TextReader::TextReader(std::string name, Source source, Reading reading, size_t piece_bytes)
    : path_(std::move(name)),
      reading_(reading),
      piece_bytes_(piece_bytes),
      source_(std::move(source)) {
  expect(piece_bytes > 0, "a file cannot be read in pieces of no bytes");
  fetch(telling_bytes);
  for (const Format& format : formats) {
    if (starts_with(bytes_, format.bytes)) throw InputError(path_, " is ", format.advice);
  }
  for (const Mark& mark : marks) {
    if (!starts_with(bytes_, mark.bytes)) continue;
    encoding_ = mark.encoding;
    if (encoding_ != "UTF-8" || reading == Reading::tidy) consume(mark.bytes.size());
    break;
  }
}

bool TextReader::read(std::string& text) {
  fetch(piece_bytes_);
  if (bytes_.empty()) return !at_end_;
  const size_t start = text.size();
  consume(encoding_ == "UTF-8" ? from_utf8(text) : from_wide(text));
  if (reading_ == Reading::tidy) unify_line_ends(text, start, after_return_);
  return true;
}

void TextReader::fetch(size_t count) {
  if (at_end_) return;
  const size_t held = bytes_.size();
  bytes_.resize(held + count);
  const size_t got = source_(&bytes_[held], count);
  bytes_.resize(held + got);
  at_end_ = got < count;
}

void TextReader::consume(size_t count) {
  bytes_.erase(0, count);
  offset_ += count;
}

// Each of these two appends the whole characters among the bytes, and returns how many it used.
size_t TextReader::from_utf8(std::string& text) const {
  const size_t valid = utf8::valid_prefix(bytes_);
  if (const size_t nul = bytes_.find('\0'); nul < valid && reading_ == Reading::tidy) {
    throw InputError(path_, " has a NUL byte at offset ", offset_ + nul, ", so it is not UTF-8 ",
                     "text. If it is UTF-16, convert it: iconv -f UTF-16LE -t UTF-8");
  }
  if (valid < bytes_.size()) {
    const auto status = utf8::first(std::string_view(bytes_).substr(valid)).status;
    if (status == utf8::Character::invalid || at_end_) {
      throw InputError(path_, " is not valid UTF-8 at byte offset ", offset_ + valid, ". Save it ",
                       "as UTF-8, or convert it, as with iconv -f WINDOWS-1252 -t UTF-8");
    }
  }
  text.append(bytes_, 0, valid);
  return valid;
}

size_t TextReader::from_wide(std::string& text) {
  const iconv_t converter = iconv_open("UTF-8", encoding_.c_str());
  if (reinterpret_cast<intptr_t>(converter) == -1) {
    throw InputError(path_, " is ", encoding_, ", which this system cannot read. Save it as UTF-8");
  }
  std::string converted(2 * bytes_.size(), '\0');
  char *from = bytes_.data(), *to = converted.data();
  size_t left = bytes_.size(), room = converted.size();
  const bool invalid = iconv(converter, &from, &left, &to, &room) != 0 && errno == EILSEQ;
  iconv_close(converter);
  converted.resize(converted.size() - room);

  const std::string name = encoding_.substr(0, 6);  // without its byte order
  const size_t unit = name == "UTF-16" ? 2 : 4;
  size_t used = 0;  // as far as a NUL, which no text has
  while (used < bytes_.size() - left && bytes_.compare(used, unit, "\0\0\0", unit) != 0)
    used += unit;
  if (invalid || used < bytes_.size() - left || (left > 0 && at_end_)) {
    throw InputError(path_, " is not valid ", name, " text at byte offset ", offset_ + used,
                     ". Convert what can be saved: iconv -c -f ", name, " -t UTF-8");
  }
  text += converted;
  return used;
}

std::string tidied(std::string text) {
  if (starts_with(text, marks[0].bytes)) text.erase(0, marks[0].bytes.size());
  bool after_return = false;
  unify_line_ends(text, 0, after_return);
  return text;
}

std::string read_text(const std::string& path, Reading reading) {
  std::string text;
  for (TextReader reader(path, reading); reader.read(text);) {
  }
  return text;
}

}  // namespace pop
