// A thread's place in the grid, and the ways in which threads wait for each other.
#pragma once

#include "atomics.h"
#include "language.h"
#include "vectors.h"

// The optimised pass is a shared library, which would otherwise call a function to find these.
#define POP_PER_CORE __thread __attribute__((tls_model("initial-exec")))

// Variables, not macros: host code often has a `dim3 blockDim` of its own.
#if defined(POP_OPTIMISED_PASS)
extern POP_PER_CORE uint3 threadIdx;  // see thread_loop.h
extern const POP_PER_CORE uint3 blockIdx;
extern const POP_PER_CORE dim3 blockDim, gridDim;
#elif defined(POP_EMULATED)
extern const __thread uint3 threadIdx, blockIdx;
extern const __thread dim3 blockDim, gridDim;
#else  // the emulator itself, which sets them
extern __thread uint3 threadIdx, blockIdx;
extern __thread dim3 blockDim, gridDim;
#endif
constexpr int warpSize = 32;

namespace pop_emulator {

enum class WarpOp { sync, shuffle, shuffle_up, shuffle_down, shuffle_xor, ballot, match, reduce };

struct Tally {
  int yes, threads;
};

Tally barrier(bool vote);
uint64_t warp_operation(WarpOp op, unsigned mask, uint64_t value, int operand = 0, int width = 32);
unsigned active_lanes();
void fence(Scope scope);
void let_others_run();
void next_load_skips_l1();  // does nothing, but a profile sees the call
[[noreturn]] void trap();
long long ticks();
clock_t clock_of_caller();  // what the rewriter makes of clock() in device code

template <class T>
union Bits {
  uint64_t bits;
  T value;
};

template <class T>
POP_INLINE uint64_t bits_of(T value) {
  static_assert(std::is_arithmetic_v<T>, "a warp exchanges numbers: pass each field on its own");
  Bits<T> both{0};
  both.value = value;
  return both.bits;
}

template <class T>
POP_INLINE T shuffle(WarpOp op, unsigned mask, T value, int operand, int width) {
  return Bits<T>{warp_operation(op, mask, bits_of(value), operand, width)}.value;
}

}  // namespace pop_emulator

POP_INLINE void __syncthreads() { pop_emulator::barrier(false); }
POP_INLINE int __syncthreads_count(int vote) { return pop_emulator::barrier(vote).yes; }
POP_INLINE int __syncthreads_or(int vote) { return pop_emulator::barrier(vote).yes != 0; }
POP_INLINE int __syncthreads_and(int vote) { return pop_emulator::barrier(!vote).yes == 0; }

POP_INLINE void __threadfence_block() { pop_emulator::fence(pop_emulator::Scope::block); }
POP_INLINE void __threadfence() { pop_emulator::fence(pop_emulator::Scope::device); }
POP_INLINE void __threadfence_system() { __threadfence(); }
POP_INLINE void __nanosleep(unsigned) { pop_emulator::let_others_run(); }
POP_INLINE void __trap() { pop_emulator::trap(); }
POP_INLINE long long clock64() { return pop_emulator::ticks(); }

POP_INLINE void __syncwarp(unsigned mask = 0xffffffff) {
  pop_emulator::warp_operation(pop_emulator::WarpOp::sync, mask, 0);
}
POP_INLINE unsigned __activemask() { return pop_emulator::active_lanes(); }
POP_INLINE unsigned __ballot_sync(unsigned mask, int vote) {
  return pop_emulator::warp_operation(pop_emulator::WarpOp::ballot, mask, vote != 0);
}
POP_INLINE int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
POP_INLINE int __all_sync(unsigned mask, int vote) { return __ballot_sync(mask, !vote) == 0; }

template <class T>
POP_INLINE unsigned __match_any_sync(unsigned mask, T value) {
  using namespace pop_emulator;
  return warp_operation(WarpOp::match, mask, bits_of(value));
}

template <class T>
POP_INLINE unsigned __match_all_sync(unsigned mask, T value, int* all_equal) {
  const unsigned lanes = __ballot_sync(mask, 1);
  *all_equal = __match_any_sync(mask, value) == lanes;
  return *all_equal ? mask : 0;
}

#define POP_REDUCE(name, T, op)                                                                \
  POP_INLINE T name(unsigned mask, T value) {                                                  \
    return (T)pop_emulator::warp_operation(pop_emulator::WarpOp::reduce, mask, (int64_t)value, \
                                           (int)pop_emulator::AtomicOp::op);                   \
  }
POP_REDUCE(__reduce_add_sync, int, add)
POP_REDUCE(__reduce_min_sync, int, min)
POP_REDUCE(__reduce_max_sync, int, max)
POP_REDUCE(__reduce_add_sync, unsigned, add)
POP_REDUCE(__reduce_min_sync, unsigned, min)
POP_REDUCE(__reduce_max_sync, unsigned, max)
POP_REDUCE(__reduce_and_sync, unsigned, bit_and)
POP_REDUCE(__reduce_or_sync, unsigned, bit_or)
POP_REDUCE(__reduce_xor_sync, unsigned, bit_xor)
#undef POP_REDUCE

#define POP_SHUFFLE(name, op)                                                             \
  template <class T>                                                                      \
  POP_INLINE auto name(unsigned mask, T value, int operand, int width = warpSize) {       \
    return pop_emulator::shuffle(pop_emulator::WarpOp::op, mask, +value, operand, width); \
  }
POP_SHUFFLE(__shfl_sync, shuffle)
POP_SHUFFLE(__shfl_up_sync, shuffle_up)
POP_SHUFFLE(__shfl_down_sync, shuffle_down)
POP_SHUFFLE(__shfl_xor_sync, shuffle_xor)
#undef POP_SHUFFLE

// Hints to the caches, of which the emulator has none.
#define POP_LOAD(name, ...)             \
  template <class T>                    \
  POP_INLINE T name(const T* address) { \
    POP_IF_CHECKED(__VA_ARGS__);        \
    return *address;                    \
  }
#define POP_STORE(name)                                     \
  template <class T>                                        \
  POP_INLINE void name(T* address, std::decay_t<T> value) { \
    *address = value;                                       \
  }
POP_LOAD(__ldg)
POP_LOAD(__ldca)
POP_LOAD(__ldcg, pop_emulator::next_load_skips_l1())
POP_LOAD(__ldcs)
POP_LOAD(__ldlu)
POP_LOAD(__ldcv, pop_emulator::next_load_skips_l1())
POP_STORE(__stwb)
POP_STORE(__stcg)
POP_STORE(__stcs)
POP_STORE(__stwt)
#undef POP_LOAD
#undef POP_STORE
