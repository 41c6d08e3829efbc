// Numbers in 8 bits. A row is cut into groups of 64, and each group has one scale:
//
//   scale = the largest |x| of the group / 127
//   q     = round(x / scale), from -127 to 127         so x is about q * scale
//
// One large number then costs only its own group its precision.
#pragma once

#include <cmath>
#include <cstdint>

#include "common/bf16.hpp"
#include "common/tensor.hpp"

namespace pop {

constexpr int group_size = 64;  // numbers of a row that share a scale
constexpr int band_rows = 16;   // rows of a matrix that are stored together

// [region rounding]
// A maximum would pass over a NaN. Under a scale of infinity, every product is NaN again.
HOST_DEVICE inline float magnitude(float x) { return x == x ? fabsf(x) : INFINITY; }

// The scale is stored in bf16, so it is rounded before anything is divided by it.
HOST_DEVICE inline float scale_for(float largest) { return from_bf16(to_bf16(largest / 127)); }

HOST_DEVICE inline int to_int8(float x, float scale) {
  const float steps = rintf(x / scale);
  return static_cast<int>(fabsf(steps) <= 127 ? steps : 0);  // a group of zeros gives 0 / 0
}
// [endregion]

struct Int8Group {
  int8_t values[group_size];
  float scale;
};

// [region tile]
// One group of each of 16 rows. CPUs and GPUs have an instruction for the dot product of four
// bytes with four others. So a row's numbers lie in quads, and next to a quad is that of the next
// row: neighbouring lanes of a vector, or threads of a warp, work on neighbouring outputs.
struct Int8Tile {
  int8_t quads[group_size / 4][band_rows][4];
  uint16_t scales[band_rows];  // in bf16

  HOST_DEVICE int value(int row, int i) const { return quads[i / 4][row][i % 4]; }
  HOST_DEVICE float scale(int row) const { return from_bf16(scales[row]); }
};
// [endregion]

inline int64_t groups_in(int64_t columns) { return (columns + group_size - 1) / group_size; }
inline int64_t bands_in(int64_t rows) { return (rows + band_rows - 1) / band_rows; }

// A matrix in 8 bits is a tensor of bytes that holds its tiles. Zeros fill those at its edges.
inline Shape int8_shape(int64_t rows, int64_t columns) {
  return {bands_in(rows), groups_in(columns), sizeof(Int8Tile)};
}

}  // namespace pop
