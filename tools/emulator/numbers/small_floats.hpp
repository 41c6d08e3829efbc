// The rounding behind emulator/small_floats.h. It is inlined, so that each format's sizes are
// constants.
#pragma once

#include <emulator/small_floats.h>

namespace pop_emulator::small_floats {

struct Layout {
  SmallFloat format;
  int exponent_bits, fraction_bits;

  constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  constexpr uint32_t sign() const { return 1u << (exponent_bits + fraction_bits); }
  constexpr uint32_t nan() const { return sign() - 1; }
  constexpr uint32_t infinity() const {  // what follows the largest finite number
    return format == SmallFloat::e4m3 ? nan() : sign() - (1u << fraction_bits);
  }
};

constexpr Layout f16{SmallFloat::f16, 5, 10}, bf16{SmallFloat::bf16, 8, 7};
constexpr Layout tf32{SmallFloat::tf32, 8, 10};
constexpr Layout e4m3{SmallFloat::e4m3, 4, 3}, e5m2{SmallFloat::e5m2, 5, 2};

// What to add to a magnitude, so that dropping its lowest bits rounds it.
POP_INLINE uint64_t rounding_step(uint64_t magnitude, int dropped, Rounding rounding,
                                  bool negative) {
  const uint64_t half = uint64_t{1} << (dropped - 1);
  if (rounding == Rounding::nearest) return half - 1 + (magnitude >> dropped & 1);
  if (rounding == Rounding::nearest_away) return half;
  return rounding == (negative ? Rounding::down : Rounding::up) ? 2 * half - 1 : 0;
}

POP_INLINE uint32_t encode(const Layout& to, double x, Rounding rounding, Overflow overflow,
                           const void* pc) {
  if (x != x) return to.nan();
  const bool negative = __builtin_signbit(x);
  const uint32_t sign = negative ? to.sign() : 0;
  if (x == 0) return sign;

  // With the new bias, exponent and fraction are one number, and a carry goes where it should.
  constexpr uint64_t one = uint64_t{1} << 52;
  const auto bits = __builtin_bit_cast(uint64_t, fabs(x));
  const int exponent = static_cast<int>(bits >> 52) - 1023 + to.bias();
  uint64_t magnitude = one + bits % one;
  int dropped = 52 - to.fraction_bits;
  if (exponent > 0) {
    magnitude += (exponent - 1) * one;
  } else {
    dropped = min(dropped + 1 - exponent, 60);
  }
  const uint64_t rounded =
      (magnitude + rounding_step(magnitude, dropped, rounding, negative)) >> dropped;
  if (rounded < to.infinity()) return sign | static_cast<uint32_t>(rounded);

  const bool finite = __builtin_isfinite(x);
  const bool rounds_inward = finite && rounding_step(0, dropped, rounding, negative) == 0;
  if (overflow == Overflow::saturate || rounds_inward) return sign | (to.infinity() - 1);
  if (overflow == Overflow::warn && finite) warn_of_overflow(to.format, x, pc);
  return sign | to.infinity();
}

// For the formats whose exponent is narrower than a float's.
POP_INLINE float decode(const Layout& from, uint32_t bits) {
  const uint32_t magnitude = bits & (from.sign() - 1);
  if (magnitude > from.infinity() || magnitude == from.nan()) return CUDART_NAN_F;

  const uint32_t fraction_at = 23 - from.fraction_bits, rebias = (127 - from.bias()) << 23;
  float x = __uint_as_float((magnitude << fraction_at) + rebias);
  if (magnitude >> from.fraction_bits == 0) x = 2 * (x - __uint_as_float(rebias));  // no leading 1
  if (magnitude == from.infinity()) x = CUDART_INF_F;
  return __uint_as_float(__float_as_uint(x) | uint32_t{(bits & from.sign()) != 0} << 31);
}

}  // namespace pop_emulator::small_floats
