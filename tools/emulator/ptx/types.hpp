// PTX's types, and values of them as bits.
#pragma once

#include <emulator/small_floats.h>

#include <string_view>

namespace pop_emulator::ptx {

struct Type {
  enum Kind {
    none,
    pred,
    untyped,
    unsigned_int,
    signed_int,
    f32,
    f64,
    f16,
    bf16,
    tf32,
    e4m3,
    e5m2
  };

  Kind kind = none;
  int bits = 0;
  bool pair = false;  // then `bits` counts both

  bool is_float() const { return kind >= f32; }
  bool is_small_float() const { return kind >= f16; }
  bool is_signed() const { return kind == signed_int; }
  int bytes() const { return bits / 8; }
  SmallFloat format() const { return static_cast<SmallFloat>(kind - f16); }
};

constexpr Type float_type{Type::f32, 32}, double_type{Type::f64, 64};

Type type_named(std::string_view name);  // of kind `none`, if there is none

inline uint64_t low_bits(uint64_t value, int bits) {
  return bits >= 64 ? value : value & ((uint64_t{1} << bits) - 1);
}

inline int64_t with_sign(uint64_t value, int bits) {
  return static_cast<int64_t>(value << (64 - bits)) >> (64 - bits);
}

inline uint64_t widened(uint64_t value, Type type) {
  return type.is_signed() ? with_sign(value, type.bits) : low_bits(value, type.bits);
}

inline float float_of(uint64_t bits) { return __uint_as_float(static_cast<uint32_t>(bits)); }
inline double double_of(uint64_t bits) { return __builtin_bit_cast(double, bits); }

// Of a float of any size; of a pair, the lower.
inline double value_of(uint64_t bits, Type type) {
  if (!type.is_small_float()) return type.kind == Type::f32 ? float_of(bits) : double_of(bits);
  return from_small_float(type.format(), low_bits(bits, type.bits >> type.pair));
}

// What .ftz makes of a float.
inline float flushed(float x) { return fabsf(x) < 0x1p-126f ? copysignf(0, x) : x; }

}  // namespace pop_emulator::ptx
