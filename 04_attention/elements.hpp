// Reads and writes a number that is stored as f32 or as bf16, the upper half of an f32. The
// arithmetic in between is always f32.
#pragma once

#include <cstdint>
#include <cstring>

#include "common/host_device.hpp"

namespace pop {

struct Bf16Bits {
  uint16_t bits;
};

HOST_DEVICE inline float read(const float* from) { return *from; }
HOST_DEVICE inline float read(const Bf16Bits* from) {
  const uint32_t bits = uint32_t{from->bits} << 16;
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

HOST_DEVICE inline void write(float* to, float value) { *to = value; }
HOST_DEVICE inline void write(Bf16Bits* to, float value) {  // rounds as common/bf16.hpp does
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  to->bits = value != value ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

}  // namespace pop
