// Conversions to and from floats of fewer than 32 bits.
#include "tools/emulator/numbers/small_floats.hpp"

namespace pop_emulator {

uint32_t to_small_float(SmallFloat format, double x, Rounding rounding, Overflow overflow) {
  using namespace small_floats;
  const void* const pc = __builtin_return_address(0);
  switch (format) {
    case SmallFloat::f16: return encode(small_floats::f16, x, rounding, overflow, pc);
    case SmallFloat::bf16: return encode(small_floats::bf16, x, rounding, overflow, pc);
    case SmallFloat::tf32: return encode(small_floats::tf32, x, rounding, overflow, pc) << 13;
    case SmallFloat::e4m3: return encode(small_floats::e4m3, x, rounding, overflow, pc);
    default: return encode(small_floats::e5m2, x, rounding, overflow, pc);
  }
}

float from_small_float(SmallFloat format, uint32_t bits) {
  switch (format) {
    case SmallFloat::f16: return from_f16(static_cast<uint16_t>(bits));
    case SmallFloat::bf16: return from_bf16(static_cast<uint16_t>(bits));
    case SmallFloat::tf32: return from_tf32(bits);
    case SmallFloat::e4m3: return small_floats::decode(small_floats::e4m3, bits);
    default: return small_floats::decode(small_floats::e5m2, bits);
  }
}

float from_f16(uint16_t bits) { return small_floats::decode(small_floats::f16, bits); }

uint16_t nearest_f16(float x) {
  return small_floats::encode(small_floats::f16, x, Rounding::nearest, Overflow::warn,
                              __builtin_return_address(0));
}

uint16_t nearest_bf16(float x) {
  const uint32_t bits = __float_as_uint(x);  // a bf16 is its upper half
  if (fabsf(x) < 0x1p127f) return (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
  return small_floats::encode(small_floats::bf16, x, Rounding::nearest, Overflow::warn,
                              __builtin_return_address(0));
}

// The bits that a double has no room for leave a 1 behind, so that no tie is made up.
double as_sticky_double(unsigned long long x) {
  constexpr unsigned long long low = 0x7ff;
  if (x >> 53 && x & low) x = (x & ~low) | (low + 1);
  return static_cast<double>(x);
}

double as_sticky_double(long long x) {
  const auto bits = static_cast<unsigned long long>(x);
  return x < 0 ? -as_sticky_double(-bits) : as_sticky_double(bits);
}

uint64_t to_clamped_integer(float x, Rounding rounding, int bytes, bool is_signed) {
  switch (rounding) {
    case Rounding::nearest: x = rintf(x); break;
    case Rounding::zero: break;
    case Rounding::up: x = ceilf(x); break;
    case Rounding::down: x = floorf(x); break;
    case Rounding::nearest_away: x = roundf(x); break;
  }
  if (bytes == 8) return is_signed ? to_integer<int64_t>(x) : to_integer<uint64_t>(x);
  if (x != x) return 0;
  const int64_t highest = (int64_t{1} << (8 * bytes - is_signed)) - 1;
  return max(is_signed ? -highest - 1 : 0, min(to_integer<int64_t>(x), highest));
}

}  // namespace pop_emulator
