// What the checker remembers about each part of an allocation.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>

namespace pop_emulator {

enum class Touch : uint8_t {
  read,
  write,
  volatile_read,
  volatile_write,
  atomic,
  conditional_atomic,  // compare-and-swap, min, max, and, or: a stale look beforehand is harmless
};

inline bool is_read(Touch touch) { return touch == Touch::read || touch == Touch::volatile_read; }
inline bool is_write(Touch touch) {
  return touch == Touch::write || touch == Touch::volatile_write;
}
inline bool is_atomic(Touch touch) { return touch >= Touch::atomic; }

// A code address in 32 bits: its distance from a function of the same program.
using ShortPc = int32_t;
inline ShortPc shorten(const void* pc) {
  return static_cast<ShortPc>(reinterpret_cast<intptr_t>(pc) -
                              reinterpret_cast<intptr_t>(&is_read));
}
inline const void* lengthen(ShortPc pc) {
  return reinterpret_cast<const void*>(reinterpret_cast<intptr_t>(&is_read) + pc);
}

struct Access {
  uint32_t block;  // numbered through all launches, from 1; 0 stands for no access
  uint32_t time;   // see ordering.hpp
  ShortPc pc;
  uint16_t thread;
  Touch touch;
  bool block_scope : 1;  // an atomic such as atomicAdd_block
  bool fenced : 1;       // a volatile write that follows a fence
  bool tested : 1;       // a volatile write to what the thread has just read
};

// The last write, and two of the reads and atomics since: the oldest that may still matter, and
// the newest. A write that comes after both of them nearly always comes after all.
struct Cell {
  Access write, others[2];
};

enum Author : uint8_t { nobody, host, kernel_thread };

struct Shadow {
  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };

  std::unique_ptr<Author[], Free> authors;  // of each byte
  std::unique_ptr<Cell[], Free> cells;      // of each word, or each byte once a word was split
  int cell_shift = 2;
  bool too_large = false;      // for cells
  size_t filled_by_host = 0;   // bytes, from the start
  bool fully_written = false;  // as far as we know: an unchecked kernel may have done it
  uint32_t block = 0;          // that last used this shared memory
};

}  // namespace pop_emulator
