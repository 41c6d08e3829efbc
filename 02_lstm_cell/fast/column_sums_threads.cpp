// A thread takes a strip of columns and goes down it row by row, which is how memory lies.
#include <algorithm>

#include "02_lstm_cell/matmul.hpp"
#include "02_lstm_cell/versions.hpp"

namespace pop::fast {

void add_column_sums_threads(Context&, Tensor sums, Tensor matrix) {
  constexpr int64_t strip = 64;
  const Matrix values = as_matrix(matrix);
  float* totals = sums.floats();

#pragma omp parallel for schedule(static) if (matrix.count() > 1 << 16)
  for (int64_t left = 0; left < values.columns; left += strip) {
    const int64_t width = std::min(strip, values.columns - left);
    float own[strip] = {};
    for (int64_t row = 0; row < values.rows; ++row) {
      const float* from = &values(row, left);
      for (int64_t i = 0; i < width; ++i) own[i] += from[i];
    }
    for (int64_t i = 0; i < width; ++i) totals[left + i] += own[i];
  }
}

}  // namespace pop::fast
