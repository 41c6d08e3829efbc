#include <algorithm>
#include <vector>

#include "llm/int8/operations.hpp"

namespace pop::cpu {

// [region round]
Int8Group round_group(const float* row, int64_t columns, int64_t group) {
  const float* x = row + group * group_size;
  const int64_t count = std::min<int64_t>(group_size, columns - group * group_size);
  float largest = 0;
  for (int64_t i = 0; i < count; ++i) largest = std::max(largest, magnitude(x[i]));

  Int8Group rounded = {{}, scale_for(largest)};
  for (int64_t i = 0; i < count; ++i) rounded.values[i] = to_int8(x[i], rounded.scale);
  return rounded;
}
// [endregion]

void quantize(Context&, Tensor tiles, Tensor matrix) {
  zero(tiles);
  for (int64_t row = 0; row < matrix.size(0); ++row) {
    Int8Tile* band = tiles[row / band_rows].as<Int8Tile>();
    const int r = row % band_rows;
    for (int64_t g = 0; g < tiles.size(1); ++g) {
      const Int8Group rounded = round_group(matrix[row].floats(), matrix.size(1), g);
      for (int i = 0; i < group_size; ++i) band[g].quads[i / 4][r][i % 4] = rounded.values[i];
      band[g].scales[r] = to_bf16(rounded.scale);
    }
  }
}

// [region linear]
void int8_linear(Context&, Tensor out, Tensor in, Tensor weight, Tensor bias) {
  const int64_t outputs = out.size(1), groups = weight.size(1);
  std::vector<Int8Group> x(groups);
  for (int64_t token = 0; token < in.size(0); ++token) {
    for (int64_t g = 0; g < groups; ++g) x[g] = round_group(in[token].floats(), in.size(1), g);

    float* y = out[token].floats();
    for (int64_t o = 0; o < outputs; ++o) {
      const Int8Tile* band = weight.as<Int8Tile>() + o / band_rows * groups;
      const int row = o % band_rows;
      float total = 0;
      for (int64_t g = 0; g < groups; ++g) {
        int dot = 0;
        for (int i = 0; i < group_size; ++i) dot += band[g].value(row, i) * x[g].values[i];
        total = fmaf(dot, band[g].scale(row) * x[g].scale, total);  // total += dot * both scales
      }
      y[o] = bias ? total + bias.floats()[o] : total;
    }
  }
}
// [endregion]

void int8_lookup(Context&, Tensor out, Tensor table, Tensor ids) {
  const int64_t width = out.size(1);
  for (int64_t token = 0; token < ids.count(); ++token) {
    const int id = ids.ints()[token], row = id % band_rows;
    const Int8Tile* band = table[id / band_rows].as<Int8Tile>();
    float* y = out[token].floats();
    for (int64_t i = 0; i < width; ++i) {
      const Int8Tile& tile = band[i / group_size];
      y[i] = tile.value(row, i % group_size) * tile.scale(row);
    }
  }
}

}  // namespace pop::cpu
