// An f16 number has a sign, 5 bits of exponent and 10 of fraction. It is finer than bf16, but ends
// at 65,504. Below 2^-14 it has only the multiples of 2^-24, which are called subnormal.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#include "common/host_device.hpp"

namespace pop {

constexpr uint16_t f16_infinity = 0x7c00;
constexpr uint32_t f16_rebias = (127 - 15) << 23;  // how the two formats' exponents differ

HOST_DEVICE inline float from_f16(uint16_t half) {
  const uint32_t size = half & 0x7fff;
  const uint32_t bits = (size << 13) + (size < f16_infinity ? f16_rebias : 2 * f16_rebias);
  float value;
  memcpy(&value, &bits, sizeof value);
  if (size < 0x400) value = static_cast<float>(size) * 0x1p-24f;
  return half >> 15 ? -value : value;
}

// Rounds to the nearest, and a tie to the even neighbour, as the GPU does.
HOST_DEVICE inline uint16_t to_f16(float value) {
  if (value != value) return 0x7fff;  // NaN
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  const uint32_t sign = bits >> 16 & 0x8000;
  const float size = fabsf(value);
  if (size >= 65520) return sign | f16_infinity;
  if (size < 0x1p-14f) return sign | static_cast<uint32_t>(rintf(size * 0x1p24f));
  bits = (bits & 0x7fffffff) - f16_rebias;
  return sign | (bits + 0xfff + (bits >> 13 & 1)) >> 13;
}

}  // namespace pop
