// Floats of fewer than 32 bits, as plain bits. The work is done in tools/emulator/numbers, which is
// optimised and has none of the checker's hooks.
#pragma once

#include <cuda_runtime.h>

namespace pop_emulator {

enum class SmallFloat { f16, bf16, tf32, e4m3, e5m2 };  // a tf32 has its bits where a float has

enum class Overflow {
  infinity,  // or NaN in e4m3, which has no infinity
  saturate,  // PTX's satfinite: the largest finite number, from an infinity too
  warn,      // as infinity, and calls warn_of_overflow for the caller's line
};

// Rounds once, from a float as from a double. Every NaN becomes the GPU's own: no sign, all ones.
uint32_t to_small_float(SmallFloat format, double x, Rounding rounding = Rounding::nearest,
                        Overflow overflow = Overflow::infinity);
float from_small_float(SmallFloat format, uint32_t bits);

// Says that a kernel turned the finite `x` into infinity. `pc` is a return address in the kernel's
// code. It speaks once for each line, and only under the checker.
void warn_of_overflow(SmallFloat format, double x, const void* pc);

#define POP_TO_SMALL_FLOAT(format, Bits)                                       \
  POP_INLINE Bits to_##format(double x, Rounding rounding = Rounding::nearest, \
                              Overflow overflow = Overflow::infinity) {        \
    return Bits(to_small_float(SmallFloat::format, x, rounding, overflow));    \
  }
POP_TO_SMALL_FLOAT(f16, uint16_t)
POP_TO_SMALL_FLOAT(bf16, uint16_t)
POP_TO_SMALL_FLOAT(tf32, uint32_t)
POP_TO_SMALL_FLOAT(e4m3, uint8_t)
POP_TO_SMALL_FLOAT(e5m2, uint8_t)
#undef POP_TO_SMALL_FLOAT

float from_f16(uint16_t bits);
POP_INLINE float from_bf16(uint16_t bits) { return __builtin_bit_cast(float, bits * 0x10000u); }
POP_INLINE float from_tf32(uint32_t bits) { return __builtin_bit_cast(float, bits & 0xffffe000); }
POP_INLINE float from_e4m3(uint8_t bits) { return from_small_float(SmallFloat::e4m3, bits); }
POP_INLINE float from_e5m2(uint8_t bits) { return from_small_float(SmallFloat::e5m2, bits); }

// What a kernel's plain conversion of a float does. These warn.
uint16_t nearest_f16(float x);
uint16_t nearest_bf16(float x);

// A double that rounds to any small float as the integer itself would.
double as_sticky_double(long long x);
double as_sticky_double(unsigned long long x);

// PTX's cvt to an integer of so many bytes, which clamps. NaN gives 0, or 2^63 in eight bytes.
uint64_t to_clamped_integer(float x, Rounding rounding, int bytes, bool is_signed);

// clang-format off
enum class HalfOp {
  add, subtract, multiply, divide, fma, negate, abs,
  min, max,          // pass over a NaN
  min_nan, max_nan,  // hand it on
  trunc, ceil, floor, rint,
  sqrt, rsqrt, rcp, log, log2, log10, exp, exp2, exp10, sin, cos, tanh,
};
// clang-format on

enum class HalfClamp { none, sat, relu };  // to [0, 1] with 0 for NaN, or to 0 and above

// Arithmetic on f16 or bf16, rounded once, or on both numbers of a pair. These warn.
uint16_t half_operation(SmallFloat format, HalfOp op, uint16_t a, uint16_t b = 0, uint16_t c = 0,
                        HalfClamp clamp = HalfClamp::none);
uint32_t half2_operation(SmallFloat format, HalfOp op, uint32_t a, uint32_t b = 0, uint32_t c = 0,
                         HalfClamp clamp = HalfClamp::none);

// An atomic sum of one f16 or bf16, or of a pair. Returns the old value.
uint16_t atomic_add_half(SmallFloat format, Scope scope, uint16_t* address, uint16_t operand);
uint32_t atomic_add_half2(SmallFloat format, Scope scope, uint32_t* address, uint32_t operand);

}  // namespace pop_emulator
