#include "llm/data/bytes.hpp"

#ifdef POP_HAS_ARCHIVE
#include <archive.h>
#endif
#ifdef POP_HAS_ZLIB
#include <zlib.h>
#endif

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <utility>

#include "common/error.hpp"

namespace pop {
namespace {

using Source = ByteStream::Source;
namespace fs = std::filesystem;

// Text packs to a tenth at best. Something that packs to a thousandth is one thing over and over.
constexpr int64_t most_growth = 1000, harmless_bytes = 256 << 20;

// The compressed bytes, a piece at a time. The first piece has been read already.
struct Packed {
  std::string path, piece;
  Source rest;
  bool begun = false;

  size_t next() {
    return std::exchange(begun, true) ? rest(piece.data(), piece.size()) : piece.size();
  }
  [[noreturn]] void damaged() const {
    throw InputError(path,
                     " is damaged or cut short, and cannot be unpacked. Copy or download it again");
  }
  [[noreturn]] void needs(const char* package) const {
    throw InputError(path, " is compressed. Unpack it, or build again after: sudo apt install ",
                     package);
  }
};

// libarchive reads gzip too, but does not test its checksum, and so takes a damaged file.
Source with_zlib(const std::shared_ptr<Packed>& packed) {
#ifdef POP_HAS_ZLIB
  const std::shared_ptr<z_stream> z(new z_stream(),
                                    [](z_stream* old) { inflateEnd(old), delete old; });
  expect(inflateInit2(z.get(), 16 + MAX_WBITS) == Z_OK, "zlib cannot start");
  return [packed, z, whole = false](char* bytes, size_t count) mutable -> size_t {
    z->next_out = reinterpret_cast<Bytef*>(bytes);
    z->avail_out = count;
    while (z->avail_out == count) {
      if (z->avail_in == 0) {
        z->next_in = reinterpret_cast<Bytef*>(packed->piece.data());
        z->avail_in = packed->next();
      }
      if (whole && z->avail_in == 0) break;
      if (whole) inflateReset(z.get());  // files that were joined with cat
      const int status = inflate(z.get(), Z_NO_FLUSH);
      whole = status == Z_STREAM_END;
      if (!whole && status != Z_OK) packed->damaged();
    }
    return count - z->avail_out;
  };
#else
  packed->needs("zlib1g-dev");
#endif
}

Source with_libarchive(const std::shared_ptr<Packed>& packed) {
#ifdef POP_HAS_ARCHIVE
  const auto next = [](archive*, void* from, const void** bytes) -> la_ssize_t {
    *bytes = static_cast<Packed*>(from)->piece.data();
    try {
      return static_cast<la_ssize_t>(static_cast<Packed*>(from)->next());
    } catch (const InputError&) {  // which may not pass through a C library
      return -1;
    }
  };
  const std::shared_ptr<archive> a(archive_read_new(), archive_read_free);
  archive_read_support_filter_xz(a.get());
  archive_read_support_filter_bzip2(a.get());
  archive_read_support_filter_zstd(a.get());
  archive_read_support_format_raw(a.get());
  archive_read_support_format_empty(a.get());
  archive_entry* entry = nullptr;
  int status = archive_read_open(a.get(), packed.get(), nullptr, next, nullptr);
  if (status == ARCHIVE_OK) status = archive_read_next_header(a.get(), &entry);
  if (status < 0 || archive_filter_count(a.get()) < 2) packed->damaged();
  return [packed, a, status](char* bytes, size_t count) -> size_t {
    const la_ssize_t done = status == ARCHIVE_EOF ? 0 : archive_read_data(a.get(), bytes, count);
    if (done < 0) packed->damaged();
    return done;
  };
#else
  packed->needs("libarchive-dev");
#endif
}

bool is_for_libarchive(std::string_view head) {
  const bool bzip2 =
      starts_with(head, "BZh") && (head.find("1AY&SY") == 4 || head.find("\x17rE8P") == 4);
  const bool zstd = starts_with(head, "\x28\xb5\x2f\xfd") || starts_with(head, "P*M\x18");
  return bzip2 || zstd || starts_with(head, "\xfd\x37zXZ");
}

}  // namespace

bool is_pipe(const std::string& path) {
  std::error_code absent;
  return path == "-" || path == "/dev/stdin" || starts_with(path, "/dev/fd/") ||
         starts_with(path, "/proc/") || fs::is_other(path, absent);
}

ByteStream::ByteStream(std::string path)
    : path_(std::move(path)),
      file_(std::fopen(path_.c_str(), "rbe"), &std::fclose),
      source_([this](char* bytes, size_t count) { return from_file(bytes, count); }) {
  if (!file_) throw InputError("cannot read ", path_, ": ", std::strerror(errno));
  read_head();
  const bool gzip = starts_with(head_, "\x1f\x8b");
  compressed_ = gzip || is_for_libarchive(head_);
  if (!compressed_) return;
  const auto packed = std::make_shared<Packed>(Packed{path_, head_, source_});
  source_ = gzip ? with_zlib(packed) : with_libarchive(packed);
  read_head();
}

void ByteStream::read_head() {
  head_.clear();
  std::string head(head_bytes, '\0');
  head.resize(read(head.data(), head.size()));
  head_ = std::move(head);
}

size_t ByteStream::read(char* bytes, size_t count) {
  size_t done = head_.copy(bytes, count, head_taken_);
  head_taken_ += done;
  for (size_t more = 1; done < count && more > 0; done += more) {
    more = source_(bytes + done, count - done);
  }
  if (compressed_) expect_modest(given_bytes_ += static_cast<int64_t>(done));
  return done;
}

size_t ByteStream::from_file(char* bytes, size_t count) {
  const size_t done = std::fread(bytes, 1, count, file_.get());
  if (std::ferror(file_.get())) throw InputError("cannot read ", path_, ": ", std::strerror(errno));
  file_bytes_ += static_cast<int64_t>(done);
  return done;
}

bool ByteStream::is_plain_file() const { return !compressed_ && !is_pipe(path_); }

void ByteStream::expect_modest(int64_t bytes) const {
  if (bytes <= harmless_bytes) return;
  std::error_code pipe;
  const auto size = static_cast<int64_t>(fs::file_size(path_, pipe));
  if (bytes / most_growth <= std::max(size, file_bytes_)) return;
  throw InputError(path_, " unpacks to over ", with_commas(most_growth), " times its size, which ",
                   "no real text does. If it is what you want, unpack it first");
}

}  // namespace pop
