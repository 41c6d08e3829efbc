// Reads and writes a number that is stored as f32 or as bf16, the upper half of an f32. The
// arithmetic in between is always f32.
#pragma once

#include "common/bf16.hpp"

namespace pop {

struct Bf16Bits {
  uint16_t bits;
};

HOST_DEVICE inline float read(const float* from) { return *from; }
HOST_DEVICE inline float read(const Bf16Bits* from) { return from_bf16(from->bits); }

HOST_DEVICE inline void write(float* to, float value) { *to = value; }
HOST_DEVICE inline void write(Bf16Bits* to, float value) { to->bits = to_bf16(value); }

}  // namespace pop
