// What the emulator keeps in the 128 bytes of a CUtensorMap.
#pragma once

#include <cuda.h>

#include "tools/emulator/ptx/types.hpp"

namespace pop_emulator::ptx {

constexpr int most_dimensions = 5;

struct TensorMap {
  static constexpr uint32_t mark = 0x544d4150;

  uint32_t marked;  // by cuTensorMapEncodeTiled
  uint8_t data_type, rank, interleave, swizzle;
  char* address;
  uint64_t sizes[most_dimensions], strides[most_dimensions];  // strides[0] is an element's size
  uint16_t box[most_dimensions];
  uint8_t steps[most_dimensions];
  bool fills_with_nan;

  Type type() const;
  uint32_t span() const { return 16u << swizzle; }
  uint32_t row_bytes() const { return box[0] * static_cast<uint32_t>(strides[0]); }
  uint32_t extent(int d) const { return (box[d] + steps[d] - 1) / steps[d]; }  // in shared memory
};
static_assert(sizeof(TensorMap) <= sizeof(CUtensorMap));

}  // namespace pop_emulator::ptx
