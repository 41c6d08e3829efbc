// A shard is a file of tokens, in llm.c's format: a header of 256 little-endian int32 (20240520,
// the version 1, the number of tokens, then zeros), and then the tokens as little-endian uint16.
// For a vocabulary past 65,536, the header has 20240801 and the version 7, and a token is a uint32.
// nanoGPT writes the tokens alone, and such a file is read too.
#pragma once

#include <cstdint>
#include <fstream>
#include <string>
#include <vector>

#include "common/support/files.hpp"

namespace pop {

constexpr int64_t largest_shard = INT32_MAX;  // in tokens

// A shard mapped into memory. The operating system fetches the pages that are touched.
class Shard {
 public:
  explicit Shard(const std::string& path);  // throws InputError for anything but a whole shard
  Shard(const Shard&) = delete;
  Shard& operator=(const Shard&) = delete;
  ~Shard();

  const std::string& path() const { return path_; }
  int64_t size() const { return size_; }
  bool has_header() const { return offset_ > 0; }
  int token_bytes() const { return token_bytes_; }
  int64_t operator[](int64_t place) const;
  void expect_random_reads() const;  // so that reading ahead is not wasted

 private:
  std::string path_;
  int64_t size_, offset_;  // in tokens; of the first, in bytes
  int token_bytes_;
  void* memory_;
};

// Writes a stream of tokens as NAME_000000.bin, NAME_000001.bin and so on, into a folder's draft.
class ShardWriter {
 public:
  ShardWriter(NewFolder& folder, std::string name, int64_t shard_tokens, int vocabulary);

  void write(const std::vector<int>& tokens);
  void flush();  // ends the last shard

  int64_t tokens() const { return total_; }
  int64_t shards() const { return shards_; }

 private:
  void write_header();
  void check() const;

  NewFolder& folder_;
  std::string name_, file_name_;
  int64_t shard_tokens_, in_shard_ = 0, total_ = 0, shards_ = 0;
  bool wide_;  // whether a token takes 32 bits
  std::ofstream file_;
};

}  // namespace pop
