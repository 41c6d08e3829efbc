// The small functions of <cuda/functional> and <cuda/cmath>.
#pragma once

#include "../groups/support.h"

namespace cuda {
namespace std {
using namespace ::std;
}

#define POP_EXTREME(name, result)                                        \
  template <class T = void>                                              \
  struct name {                                                          \
    POP_INLINE constexpr T operator()(T a, T b) const { return result; } \
  };                                                                     \
  template <>                                                            \
  struct name<void> {                                                    \
    template <class A, class B>                                          \
    POP_INLINE constexpr auto operator()(A a, B b) const {               \
      return result;                                                     \
    }                                                                    \
  };
POP_EXTREME(minimum, a < b ? a : b)
POP_EXTREME(maximum, a < b ? b : a)
#undef POP_EXTREME

template <class Result, class Function>
POP_INLINE auto proclaim_return_type(Function function) {
  return [function](auto&&... arguments) -> Result {
    return function(static_cast<decltype(arguments)>(arguments)...);
  };
}

template <class Function>
POP_INLINE Function proclaim_copyable_arguments(Function function) {
  return function;
}

template <class A, class B>
POP_INLINE constexpr std::common_type_t<A, B> ceil_div(A a, B b) {
  return a / b + (a % b != 0);
}

template <class A, class B>
POP_INLINE constexpr std::common_type_t<A, B> round_up(A a, B b) {
  return cuda::ceil_div(a, b) * b;
}

template <class A, class B>
POP_INLINE constexpr std::common_type_t<A, B> round_down(A a, B b) {
  return a / b * b;
}

template <class T>
POP_INLINE constexpr int ilog2(T n) {
  return 63 - __builtin_clzll(n);
}

template <class T>
POP_INLINE constexpr bool is_power_of_two(T n) {
  return __builtin_popcountll(n) == 1;
}

template <class T>
POP_INLINE constexpr T prev_power_of_two(T n) {
  return n == 0 ? 0 : T{1} << cuda::ilog2(n);
}

template <class T>
POP_INLINE constexpr T next_power_of_two(T n) {
  return n <= 1 ? 1 : T{2} << cuda::ilog2(n - 1);
}

}  // namespace cuda
