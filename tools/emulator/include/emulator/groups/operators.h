// The operators of a group's reductions and scans.
#pragma once

#include "../libcudacxx/atomic.h"
#include "tiles.h"

namespace cooperative_groups {

#define POP_OPERATOR(name, result, fetch)                      \
  template <class T>                                           \
  struct name {                                                \
    POP_INLINE T operator()(T a, T b) const { return result; } \
    template <class Atomic>                                    \
    static POP_INLINE T update(Atomic& atomic, T value) {      \
      return atomic.fetch(value, cuda::memory_order_relaxed);  \
    }                                                          \
  };
POP_OPERATOR(plus, a + b, fetch_add)
POP_OPERATOR(less, b < a ? b : a, fetch_min)
POP_OPERATOR(greater, a < b ? b : a, fetch_max)
POP_OPERATOR(bit_and, (a & b), fetch_and)
POP_OPERATOR(bit_or, a | b, fetch_or)
POP_OPERATOR(bit_xor, a ^ b, fetch_xor)
#undef POP_OPERATOR

namespace details {

template <class T, class Op>
using Combined =
    std::decay_t<decltype(std::declval<Op&>()(std::declval<T&>(), std::declval<T&>()))>;

// Combines the value with the atomic's, and returns what that held.
template <class Atomic, class T, class Op>
POP_INLINE auto update(Atomic& atomic, T value, Op&, int) -> decltype(Op::update(atomic, value)) {
  return Op::update(atomic, value);
}

template <class Atomic, class T, class Op>
POP_INLINE T update(Atomic& atomic, T value, Op& op, long) {
  T old = atomic.load(cuda::memory_order_relaxed);
  while (!atomic.compare_exchange_weak(old, op(old, value), cuda::memory_order_relaxed)) continue;
  return old;
}

// As on a GPU, a thread's own value is the operator's first argument.
template <class Group, class T, class Op>
POP_INLINE T scan(const Group& group, T value, Op& op) {
  const unsigned rank = group.thread_rank();
  for (unsigned step = 1; step < group.size(); step *= 2) {
    const T earlier = group.shfl(value, rank >= step ? rank - step : rank);
    if (rank >= step) value = op(value, earlier);
  }
  return value;
}

}  // namespace details
}  // namespace cooperative_groups
