// A hash table for the tracer's inner loops. Its keys are hashes already, and are taken to be
// unique.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace pop_emulator::profiler {

inline uint64_t hash_of(uint64_t a, uint64_t b) {
  const uint64_t mixed = (a * 0xff51afd7ed558ccd + b + 1) * 0x9e3779b97f4a7c15;
  return mixed ^ mixed >> 29;
}

template <class... More>
uint64_t hash_of(uint64_t a, uint64_t b, uint64_t c, More... more) {
  return hash_of(hash_of(a, b), c, more...);
}

inline uintptr_t number_of(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

class Table {
 public:
  // 0 for a new key. The reference holds until the next call.
  uint32_t& operator[](uint64_t key) {
    key |= uint64_t{1} << 63;
    for (size_t at = key & last_;; at = (at + 1) & last_) {
      if (entries_[at].key == key) return entries_[at].value;
      if (entries_[at].key == 0) return insert(at, key);
    }
  }

 private:
  struct Entry {
    uint64_t key;
    uint32_t value;
  };

  uint32_t& insert(size_t at, uint64_t key);

  size_t last_ = 255, used_ = 0;
  std::vector<Entry> entries_ = std::vector<Entry>(last_ + 1);
};

// The element, which is added if the list is too short.
template <class T>
T& grown_to(std::vector<T>& list, size_t index) {
  if (index >= list.size()) list.resize(index + 1);
  return list[index];
}

}  // namespace pop_emulator::profiler
