// The file format of Hugging Face's models: eight bytes that give the length of a JSON header, the
// header, and then the tensors' bytes one after another. Unlike a pickle, it cannot run code.
#pragma once

#include <fstream>
#include <map>
#include <string>
#include <vector>

#include "common/tensor.hpp"

namespace pop {

struct NamedTensor {
  std::string name;
  Tensor tensor;  // f32 and dense, on any device
};

using Metadata = std::map<std::string, std::string>;

// The file is whole or absent, whenever the program dies. A number that is not finite is an error,
// and leaves any earlier file in place.
void write_safetensors(const std::string& path, const std::vector<NamedTensor>& tensors,
                       Metadata metadata = {});

// A JSON text with a checksum for each tensor. Stored in the metadata as "checksums", it makes
// reading refuse a tensor whose numbers have changed.
std::string checksums(const std::vector<NamedTensor>& tensors);

class Safetensors {
 public:
  struct Entry {
    std::string name, type;
    std::vector<int64_t> shape;
    int64_t begin, end;  // of its bytes, after the header

    bool has_shape(const Shape& wanted) const;
    std::string shape_text() const;
  };

  // Reads the header alone, and throws an InputError unless it accounts for every byte of the file.
  explicit Safetensors(const std::string& path);

  const std::string& path() const { return path_; }
  const std::vector<Entry>& entries() const { return entries_; }  // in the order of their bytes
  std::string metadata(const std::string& key) const;             // empty if it has no such key

  // Converts F32, F16 or BF16 into an f32 tensor on any device, a few megabytes at a time.
  void read(Tensor to, const Entry& entry) const;

 private:
  void read_bytes(void* to, int64_t offset, int64_t bytes) const;

  std::string path_;
  mutable std::ifstream file_;  // stays the same file, even if a run replaces it meanwhile
  int64_t data_start_ = 0;
  std::vector<Entry> entries_;
  Metadata metadata_, checksums_;
};

}  // namespace pop
