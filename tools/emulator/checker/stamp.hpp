// An access in 64 bits: when it was made, at which place in the code, and by which thread. Stamps
// compare as their times do. history.hpp turns one back into words.
#pragma once

#include <cstdint>

namespace pop_emulator {

enum class Touch : uint8_t {
  read,
  write,
  volatile_read,  // or an atomic load
  volatile_write,
  atomic,
  conditional_atomic,  // compare-and-swap, min, max, and, or: a stale look beforehand is harmless
  atomic_store,
};

inline bool is_read(Touch touch) { return touch == Touch::read || touch == Touch::volatile_read; }
inline bool is_write(Touch touch) {
  return touch == Touch::write || touch == Touch::volatile_write;
}
inline bool is_atomic(Touch touch) { return touch >= Touch::atomic; }

struct Site {  // a place in the code, and what it does
  const void* pc;
  Touch touch;
  bool block_scope = false;   // an atomic such as atomicAdd_block
  bool fenced = false;        // a volatile write that follows a fence
  bool tested = false;        // a volatile write to what the thread has just read
  bool system_scope = false;  // an atomic such as atomicAdd_system
};

// One clock runs through all launches. It ticks whenever threads come into some order.
using Time = uint64_t;
using Stamp = uint64_t;  // 0 for no access
using Ticket = Time;     // names work in the background, by the time at which it began; 0 for none

constexpr int site_shift = 15, time_shift = 30;
constexpr int most_sites = 1 << (time_shift - site_shift);
constexpr int in_background = (1 << site_shift) - 1;        // in place of a thread's number
constexpr Stamp not_a_plain_read = Stamp{1} << site_shift;  // such sites have odd numbers

inline Stamp first_stamp_at(Time time) { return time << time_shift; }
inline Time time_of(Stamp stamp) { return stamp >> time_shift; }
inline int site_number(Stamp stamp) { return stamp >> site_shift & (most_sites - 1); }
inline int thread_of(Stamp stamp) { return stamp & in_background; }  // its number in its gang

// A code address in 32 bits: its distance from a function of the same program.
using ShortPc = int32_t;
inline ShortPc shorten(const void* pc) {
  return static_cast<ShortPc>(reinterpret_cast<intptr_t>(pc) -
                              reinterpret_cast<intptr_t>(&is_read));
}
inline const void* lengthen(ShortPc pc) {
  return reinterpret_cast<const void*>(reinterpret_cast<intptr_t>(&is_read) + pc);
}

}  // namespace pop_emulator
