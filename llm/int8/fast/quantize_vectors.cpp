// Rounds a matrix to 8 bits. Threads share the bands.
#include "llm/int8/fast/rounding.hpp"
#include "llm/int8/operations.hpp"

namespace pop::fast {

void quantize_vectors(Context&, Tensor tiles, Tensor matrix) {
  const int64_t rows = matrix.size(0), columns = matrix.size(1), stride = matrix.stride(0);
  const int64_t bands = tiles.size(0), groups = tiles.size(1);
  const float* numbers = matrix.floats();
#pragma omp parallel for if (bands >= 64)
  for (int64_t band = 0; band < bands; ++band) {
    for (int r = 0; r < band_rows; ++r) {
      const int64_t row = band * band_rows + r;
      for (int64_t g = 0; g < groups; ++g) {
        int values[group_size] = {};
        const float scale =
            row < rows ? round_in_vectors(values, numbers + row * stride, columns, g) : 0;
        int8_t bytes[group_size];
        std::copy_n(values, group_size, bytes);

        Int8Tile& tile = tiles.as<Int8Tile>()[band * groups + g];
        for (int i = 0; i < group_size; i += 4) std::memcpy(tile.quads[i / 4][r], bytes + i, 4);
        tile.scales[r] = to_bf16(scale);
      }
    }
  }
}

}  // namespace pop::fast
