// C++ leaves two things undefined that a GPU defines, and CPUs do differently. A GPU clamps a float
// that does not fit its integer, and a shift by the whole width or more leaves no bit behind. In
// device code, the rewriter turns
//
//   (int)x    into   (int)::pop_emulator::clamped<int>(x)
//   a << n    into   a << ::pop_emulator::Shift{} << n
//
// checker/arithmetic.cpp deals with those that the rewriter cannot see.
#pragma once

namespace pop_emulator {

template <class T>
constexpr bool is_object =
    std::is_class_v<std::remove_reference_t<T>> || std::is_union_v<std::remove_reference_t<T>>;

// PTX's cvt.rzi. It makes 32 or 64 bits, of which a narrower type takes the lowest.
template <class To, class From>
POP_INLINE constexpr To to_integer(From x) {
  using Signed = std::conditional_t<sizeof(To) <= 4, int32_t, int64_t>;
  using Wide = std::conditional_t<std::is_signed_v<To>, Signed, std::make_unsigned_t<Signed>>;
  constexpr Wide top_bit = Wide(1) << (8 * sizeof(Wide) - 1);
  constexpr Wide lowest = std::is_signed_v<To> ? top_bit : 0, highest = ~lowest;
  if (x != x) return To(sizeof(From) == 4 && sizeof(Wide) == 4 ? 0 : top_bit);
  return To(x <= From(lowest) ? lowest : x >= From(highest) ? highest : Wide(x));
}

template <class To, class From, std::enable_if_t<!is_object<From>, int> = 0>
POP_INLINE constexpr auto clamped(From x) {
  if constexpr (std::is_floating_point_v<From>) {
    return to_integer<To>(x);
  } else {
    return x;
  }
}

template <class To, class From, std::enable_if_t<is_object<From>, int> = 0>
POP_INLINE constexpr From&& clamped(From&& x) {
  return static_cast<From&&>(x);
}

// An operand on its way to a shift: a number by value, and an object by reference.
template <class T>
struct Operand {
  T value;
};

struct Shift {
  template <class T>
  POP_INLINE constexpr Operand<T> operator=(T amount) const {  // for a <<= Shift{} = n
    return {amount};
  }
};

#define POP_SHIFT(op, assign, beyond)                                       \
  template <class T, std::enable_if_t<!is_object<T>, int> = 0>              \
  POP_INLINE constexpr Operand<T> operator op(T a, Shift) {                 \
    return {a};                                                             \
  }                                                                         \
  template <class T, std::enable_if_t<is_object<T>, int> = 0>               \
  POP_INLINE constexpr Operand<T&&> operator op(T&& a, Shift) {             \
    return {static_cast<T&&>(a)};                                           \
  }                                                                         \
  template <class T, class Amount>                                          \
  POP_INLINE constexpr decltype(auto) operator op(Operand<T> a, Amount n) { \
    if constexpr (std::is_integral_v<T> && std::is_integral_v<Amount>) {    \
      constexpr unsigned bits = 8 * sizeof(+a.value);                       \
      return unsigned(n) < bits ? a.value op unsigned(n) : beyond;          \
    } else {                                                                \
      return static_cast<T>(a.value) op n;                                  \
    }                                                                       \
  }                                                                         \
  template <class T, class Amount>                                          \
  POP_INLINE constexpr T& operator assign(T& a, Operand<Amount> n) {        \
    if constexpr (std::is_integral_v<T>) a = a op Shift {                   \
      }                                                                     \
    op n.value;                                                             \
    else a assign n.value;                                                  \
    return a;                                                               \
  }
POP_SHIFT(<<, <<=, 0)
POP_SHIFT(>>, >>=, a.value >> (bits - 1) >> 1)
#undef POP_SHIFT

}  // namespace pop_emulator

// A conversion without a cast, as in `int i = x`, is not in the tokens. The checker is told of each
// that overflows, just before the instruction, and leaves the GPU's result for these to pick up.
#if defined(POP_CHECKED) && !defined(POP_HOST_PASS) && defined(__x86_64__) && !defined(__clang__)
asm("__ubsan_handle_float_cast_overflow = pop_emulator_correct_conversion\n"
    ".irp name, cvttss2si, cvttsd2si\n"
    ".irp size, l, q\n"
    ".macro \\name\\()\\size from, to\n"
    "  \\name \\from, \\to\n"
    "  shrb %fs:pop_emulator_correction_waits@tpoff\n"
    "  cmovc %fs:pop_emulator_correction@tpoff, \\to\n"
    ".endm\n"
    ".endr\n"
    ".endr");
#endif
