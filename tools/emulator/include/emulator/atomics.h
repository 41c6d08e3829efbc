// Atomics. They are templates so that a program's own overload, such as the well-known atomicAdd
// for double, takes their place.
#pragma once

#include "vectors.h"

namespace pop_emulator {

enum class AtomicOp {
  add,
  subtract,
  increment,
  decrement,
  exchange,
  swap_if,
  min,
  max,
  bit_and,
  bit_or,
  bit_xor
};

// The threads for which an atomic or a fence holds. The last takes in the host, and is for atomics.
enum class Scope { block, device, system };

template <class T>
T atomic(AtomicOp op, Scope scope, T* address, T operand, T expected);  // returns the old value

template <class T, class... Choices>
using OneOf = std::enable_if_t<(std::is_same_v<T, Choices> || ...), T>;

}  // namespace pop_emulator

#define POP_ATOMIC_IN_SCOPE(name, scope, op, ...)                                          \
  template <class T>                                                                       \
  POP_INLINE T name(T* address, pop_emulator::OneOf<T, __VA_ARGS__> operand) {             \
    return pop_emulator::atomic<T>(pop_emulator::AtomicOp::op, pop_emulator::Scope::scope, \
                                   address, operand, T());                                 \
  }
#define POP_ATOMIC(name, ...)                           \
  POP_ATOMIC_IN_SCOPE(name, device, __VA_ARGS__)        \
  POP_ATOMIC_IN_SCOPE(name##_block, block, __VA_ARGS__) \
  POP_ATOMIC_IN_SCOPE(name##_system, system, __VA_ARGS__)

POP_ATOMIC(atomicAdd, add, int, unsigned, unsigned long long, float, double)
POP_ATOMIC(atomicSub, subtract, int, unsigned)
POP_ATOMIC(atomicInc, increment, unsigned)
POP_ATOMIC(atomicDec, decrement, unsigned)
POP_ATOMIC(atomicExch, exchange, int, unsigned, unsigned long long, float)
POP_ATOMIC(atomicMin, min, int, unsigned, long long, unsigned long long)
POP_ATOMIC(atomicMax, max, int, unsigned, long long, unsigned long long)
POP_ATOMIC(atomicAnd, bit_and, int, unsigned, long long, unsigned long long)
POP_ATOMIC(atomicOr, bit_or, int, unsigned, long long, unsigned long long)
POP_ATOMIC(atomicXor, bit_xor, int, unsigned, long long, unsigned long long)
#undef POP_ATOMIC
#undef POP_ATOMIC_IN_SCOPE

#define POP_SWAP_IF(name, scope)                                                                \
  template <class T>                                                                            \
  POP_INLINE T name(                                                                            \
      T* address,                                                                               \
      pop_emulator::OneOf<T, int, unsigned, unsigned long long, unsigned short> expected,       \
      std::decay_t<T> value) {                                                                  \
    return pop_emulator::atomic<T>(pop_emulator::AtomicOp::swap_if, pop_emulator::Scope::scope, \
                                   address, value, expected);                                   \
  }
POP_SWAP_IF(atomicCAS, device)
POP_SWAP_IF(atomicCAS_block, block)
POP_SWAP_IF(atomicCAS_system, system)
#undef POP_SWAP_IF

// Each element is added in a step of its own, on a GPU too.
#define POP_VECTOR_ADD(name)                                                             \
  template <class = void>                                                                \
  POP_INLINE float2 name(float2* to, float2 v) {                                         \
    return {name(&to->x, v.x), name(&to->y, v.y)};                                       \
  }                                                                                      \
  template <class = void>                                                                \
  POP_INLINE float4 name(float4* to, float4 v) {                                         \
    return {name(&to->x, v.x), name(&to->y, v.y), name(&to->z, v.z), name(&to->w, v.w)}; \
  }
POP_VECTOR_ADD(atomicAdd)
POP_VECTOR_ADD(atomicAdd_block)
POP_VECTOR_ADD(atomicAdd_system)
#undef POP_VECTOR_ADD
