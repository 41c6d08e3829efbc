#include "llm/data/shards/shard.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <utility>

#include "common/error.hpp"
#include "common/support/utf8.hpp"

namespace pop {
namespace {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "shards are read as they lie on the disk");

struct Header {
  int32_t magic, version, tokens = 0, unused[253] = {};
};
constexpr int64_t header_bytes = sizeof(Header);
constexpr Header narrow_header = {20240520, 1}, wide_header = {20240801, 7};

// Text is not, and nor are numbers of 32 bits, whose upper halves are all but zero.
bool could_be_bare_tokens(std::string_view start, int64_t file_bytes) {
  const bool text = start.find('\0') == start.npos && utf8::valid_prefix(start) + 3 >= start.size();
  bool wide = start.size() >= 64;
  for (size_t at = 14; at + 1 < start.size(); at += 4)
    wide &= (start[at] & 0xfc) == 0 && !start[at + 1];
  return file_bytes % 2 == 0 && !text && !wide;
}

struct Layout {
  int64_t offset;  // the bytes before the first token
  int token_bytes;
};

Layout checked_layout(const std::string& path, int64_t bytes) {
  std::string start(std::min(bytes, header_bytes), '\0');
  if (!std::ifstream(path, std::ios::binary).read(start.data(), start.size())) {
    throw InputError("cannot read ", path, ": ", std::strerror(errno));
  }
  Header header = {0, 0};
  start.copy(reinterpret_cast<char*>(&header), start.size());
  const bool wide = header.magic == wide_header.magic;
  if (!wide && header.magic != narrow_header.magic) {
    if (could_be_bare_tokens(start, bytes)) return {0, 2};
    throw InputError(path, " lacks the header of a token shard, and is not bare ids of 16 bits ",
                     "either. Make shards with `prepare`");
  }
  if (const int known = (wide ? wide_header : narrow_header).version; header.version != known) {
    throw InputError(path, " is a shard of version ", header.version, "; only version ", known,
                     " is known");
  }
  const int token_bytes = wide ? 4 : 2;
  const int64_t needed = header_bytes + int64_t{token_bytes} * header.tokens;
  if (header.tokens < 0 || bytes != needed) {
    throw InputError(path, " has ", with_commas(bytes), " bytes, but its ",
                     with_commas(header.tokens), " tokens need ", with_commas(needed),
                     ". Copy or prepare it again");
  }
  return {header_bytes, token_bytes};
}

}  // namespace

Shard::Shard(const std::string& path) : path_(path) {
  std::error_code error;
  const auto bytes = static_cast<int64_t>(std::filesystem::file_size(path, error));
  if (error) throw InputError("cannot open ", path, " as an ordinary file: ", error.message());
  const Layout layout = checked_layout(path, bytes);
  offset_ = layout.offset;
  token_bytes_ = layout.token_bytes;
  size_ = (bytes - offset_) / token_bytes_;
  const int descriptor = open(path.c_str(), O_RDONLY);
  memory_ = mmap(nullptr, offset_ + token_bytes_ * size_, PROT_READ, MAP_SHARED, descriptor, 0);
  const std::string reason = std::strerror(errno);
  close(descriptor);  // the mapping outlives it, so a thousand shards need no open files
  if (memory_ == MAP_FAILED) throw InputError("cannot map ", path, " into memory: ", reason);
}

Shard::~Shard() { munmap(memory_, offset_ + token_bytes_ * size_); }

int64_t Shard::operator[](int64_t place) const {
  if (token_bytes_ == 4) return static_cast<const uint32_t*>(memory_)[offset_ / 4 + place];
  return static_cast<const uint16_t*>(memory_)[offset_ / 2 + place];
}

void Shard::expect_random_reads() const {
  posix_madvise(memory_, offset_ + token_bytes_ * size_, POSIX_MADV_RANDOM);
}

ShardWriter::ShardWriter(NewFolder& folder, std::string name, int64_t shard_tokens, int vocabulary)
    : folder_(folder),
      name_(std::move(name)),
      shard_tokens_(shard_tokens),
      wide_(vocabulary > 1 << 16) {
  expect(shard_tokens > 0 && shard_tokens <= largest_shard, "no shard has ", shard_tokens,
         " tokens");
}

void ShardWriter::write(const std::vector<int>& tokens) {
  const std::vector<uint16_t> narrow(tokens.begin(), wide_ ? tokens.begin() : tokens.end());
  for (size_t done = 0; done < tokens.size();) {
    if (!file_.is_open()) {
      const std::string number = concat(shards_++);
      const std::string zeros(6 - std::min<size_t>(number.size(), 6), '0');
      file_name_ = concat(name_, '_', zeros, number, ".bin");
      file_.open(concat(folder_.draft(), '/', file_name_), std::ios::binary);
      in_shard_ = 0;
      write_header();
    }
    const size_t count = std::min<size_t>(tokens.size() - done, shard_tokens_ - in_shard_);
    if (wide_) {
      file_.write(reinterpret_cast<const char*>(&tokens[done]), 4 * count);
    } else {
      file_.write(reinterpret_cast<const char*>(&narrow[done]), 2 * count);
    }
    check();
    done += count;
    in_shard_ += static_cast<int64_t>(count);
    total_ += static_cast<int64_t>(count);
    if (in_shard_ == shard_tokens_) flush();
  }
}

void ShardWriter::flush() {
  if (!file_.is_open()) return;
  write_header();  // again, now that the count is known
  file_.close();
  check();
}

void ShardWriter::write_header() {
  Header header = wide_ ? wide_header : narrow_header;
  header.tokens = static_cast<int32_t>(in_shard_);
  file_.seekp(0).write(reinterpret_cast<const char*>(&header), sizeof header);
}

void ShardWriter::check() const {
  if (file_) return;
  const std::string reason = std::strerror(errno);
  throw std::runtime_error(concat("cannot write ", folder_.path(), '/', file_name_, ": ", reason));
}

}  // namespace pop
