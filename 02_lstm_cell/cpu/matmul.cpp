#include "02_lstm_cell/matmul.hpp"

namespace pop::cpu {

// [region loops]
void matmul(Context&, Tensor output, Tensor left, Tensor right, Tensor added) {
  const Matrix out = as_matrix(output), plus = as_matrix(added);
  const Matrix a = as_matrix(left), b = as_matrix(right);
  for (int64_t row = 0; row < out.rows; ++row) {
    for (int64_t column = 0; column < out.columns; ++column) {
      float sum = 0;
      for (int64_t i = 0; i < a.columns; ++i) sum += a(row, i) * b(i, column);
      out(row, column) = plus.data ? sum + plus(row, column) : sum;
    }
  }
}
// [endregion]

// [region column_sums]
void add_column_sums(Context&, Tensor sums, Tensor matrix) {
  const Matrix values = as_matrix(matrix);
  for (int64_t column = 0; column < values.columns; ++column) {
    float sum = 0;
    for (int64_t row = 0; row < values.rows; ++row) sum += values(row, column);
    sums.floats()[column] += sum;
  }
}
// [endregion]

}  // namespace pop::cpu
