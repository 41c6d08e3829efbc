#include "common/support/text.hpp"

#include <iconv.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <utility>

#include "common/error.hpp"
#include "common/support/utf8.hpp"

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

struct Decoded {
  std::string text;
  size_t used;   // of the bytes
  bool invalid;  // whether the next of them are no character
};

// As many whole characters as there are, and as fit in `room` bytes of UTF-8.
Decoded decode(std::string& bytes, const std::string& encoding, size_t room) {
  const iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  expect(reinterpret_cast<intptr_t>(converter) != -1, "this system's iconv lacks ", encoding);
  std::string text(room, '\0');
  char *from = bytes.data(), *to = text.data();
  size_t left = bytes.size();
  const bool invalid = iconv(converter, &from, &left, &to, &room) != 0 && errno == EILSEQ;
  iconv_close(converter);
  text.resize(text.size() - room);
  return {std::move(text), bytes.size() - left, invalid};
}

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
  const Decoded piece = decode(bytes_, encoding_, 2 * bytes_.size());

  // iconv lets two things by that no text has: NUL, and codes past U+10FFFF.
  const bool keeps_nul = reading_ == Reading::verbatim && encoding_ == "UTF-8";
  const size_t nul = keeps_nul ? std::string::npos : piece.text.find('\0');
  if (const size_t good = std::min(nul, utf8::valid_prefix(piece.text)); good < piece.text.size()) {
    refuse(decode(bytes_, encoding_, good).used, good == nul);
  }
  if (piece.invalid || (at_end_ && piece.used < bytes_.size())) refuse(piece.used, false);

  const size_t start = text.size();
  text += piece.text;
  consume(piece.used);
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

void TextReader::refuse(size_t at, bool nul) const {
  if (const std::string name = encoding_.substr(0, 6); name != "UTF-8") {  // without its byte order
    throw InputError(path_, " is not valid ", name, " text at byte offset ", offset_ + at,
                     ". Convert what can be saved: iconv -c -f ", name, " -t UTF-8");
  }
  if (nul) {
    throw InputError(path_, " has a NUL byte at offset ", offset_ + at, ", so it is not UTF-8 ",
                     "text. If it is UTF-16, convert it: iconv -f UTF-16LE -t UTF-8");
  }
  throw InputError(path_, " is not valid UTF-8 at byte offset ", offset_ + at, ". Save it ",
                   "as UTF-8, or convert it, as with iconv -f WINDOWS-1252 -t UTF-8");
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

std::string excerpt(std::string_view text) {
  constexpr size_t most_bytes = 80;
  std::string part = utf8::mended(text.substr(0, most_bytes));
  for (char& c : part) {
    if (static_cast<unsigned char>(c) < ' ') c = '?';
  }
  return text.size() > most_bytes ? part + "..." : part;
}

std::string data_folder() {
  const char* folder = std::getenv("POP_DATA");
  return folder && *folder ? folder : "data";
}

bool is_hub_name(const std::string& name) {
  const std::vector<std::string> parts = split(name, '/');
  return parts.size() == 2 && name == concat(parts[0], '/', parts[1]) && parts[0][0] != '.';
}

std::string find_data(const std::string& name) {
  if (name.empty()) throw InputError("the name of a file is empty");
  if (path_exists(name)) return name;
  if (name.find('/') == std::string::npos) {
    for (const char* ending : {".txt", ""}) {
      const std::string download = concat(data_folder(), '/', name, ending);
      if (path_exists(download)) return download;
    }
  }
  if (const std::string model = concat(data_folder(), '/', name);
      is_hub_name(name) && path_exists(model + "/config.json")) {
    return model;
  }
  if (name == "tinyshakespeare" || name == "tinystories") {
    throw InputError(name, " is not in ", data_folder(), " yet. Fetch it: ./course get ", name);
  }
  throw InputError("there is no file ", name, ". Check its name and the current folder");
}

}  // namespace pop
