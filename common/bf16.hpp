// A bf16 number is the upper half of a float: the same range, with 8 bits of precision for 24.
#pragma once

#include <cstdint>
#include <cstring>

#include "common/host_device.hpp"

namespace pop {

HOST_DEVICE inline float from_bf16(uint16_t half) {
  const uint32_t bits = uint32_t{half} << 16;
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

// Rounds to the nearest, and a tie to the even neighbour, as the GPU does.
HOST_DEVICE inline uint16_t to_bf16(float value) {
  if (value != value) return 0x7fff;  // NaN
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return static_cast<uint16_t>((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

}  // namespace pop
