// The bytes of a file or a pipe, unpacked on the way if they are compressed.
#pragma once

#include <cstdint>
#include <cstdio>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace pop {

// Whether what is at this path can be read only once, or only by this process.
bool is_pipe(const std::string& path);

// Knows gzip, xz, bzip2 and zstd by their first bytes. Every failure is an InputError.
class ByteStream {
 public:
  using Source = std::function<size_t(char* bytes, size_t count)>;  // gives 0 only at the end
  static constexpr size_t head_bytes = 1 << 16;

  explicit ByteStream(std::string path);
  ByteStream(const ByteStream&) = delete;
  ByteStream& operator=(const ByteStream&) = delete;

  size_t read(char* bytes, size_t count);  // fewer only at the end

  const std::string& path() const { return path_; }
  std::string_view head() const { return head_; }  // what read() gives first, to tell a format by
  bool is_plain_file() const;                      // which another program can open for itself

  // Refuses a decompression bomb: `bytes` have come out of this file, and that is far too many.
  void expect_modest(int64_t bytes) const;

 private:
  void read_head();
  size_t from_file(char* bytes, size_t count);

  std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  Source source_;
  std::string head_;
  size_t head_taken_ = 0;
  int64_t file_bytes_ = 0, given_bytes_ = 0;  // so far
  bool compressed_ = false;
};

}  // namespace pop
