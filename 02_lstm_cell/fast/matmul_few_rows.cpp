// With one row in a, or a few, each element of b is hardly used twice, and copying it into tiles
// would double the cost. So b is read once, in the order in which it lies, by all threads.
#include <algorithm>

#include "02_lstm_cell/matmul.hpp"
#include "02_lstm_cell/versions.hpp"
#include "common/fast/vector.hpp"

namespace pop::fast {
namespace {

constexpr int together = 4;  // rows or columns of b that are read side by side

// The rows of b are contiguous: out is a weighted sum of them.
void add_weighted_rows(Matrix out, Matrix a, Matrix b, int64_t left, int64_t width) {
  int64_t k = 0;
  for (; k + together <= b.rows; k += together) {
    const float *b0 = &b(k, left), *b1 = &b(k + 1, left);
    const float *b2 = &b(k + 2, left), *b3 = &b(k + 3, left);
    for (int64_t row = 0; row < out.rows; ++row) {
      const float a0 = a(row, k), a1 = a(row, k + 1), a2 = a(row, k + 2), a3 = a(row, k + 3);
      float* __restrict__ sums = &out(row, left);
      for (int64_t j = 0; j < width; ++j) {
        sums[j] = sums[j] + a0 * b0[j] + a1 * b1[j] + a2 * b2[j] + a3 * b3[j];
      }
    }
  }
  for (; k < b.rows; ++k) {
    for (int64_t row = 0; row < out.rows; ++row) {
      for (int64_t j = left; j < left + width; ++j) out(row, j) += a(row, k) * b(k, j);
    }
  }
}

float dot(const float* x, const float* y, int64_t length) {
  Vector parts[together] = {};
  int64_t i = 0;
  while (i + together * vector_lanes <= length) {
    for (Vector& part : parts) {
      part += load_vector(x + i) * load_vector(y + i);
      i += vector_lanes;
    }
  }
  const Vector whole = (parts[0] + parts[1]) + (parts[2] + parts[3]);
  float sum = 0;
#pragma omp simd reduction(+ : sum)
  for (int lane = 0; lane < vector_lanes; ++lane) sum += whole[lane];
#pragma omp simd reduction(+ : sum)
  for (int64_t rest = i; rest < length; ++rest) sum += x[rest] * y[rest];
  return sum;
}

// The columns of b are contiguous: each element of out is a dot product with one.
void add_dot_products(Matrix out, Matrix a, Matrix b, int64_t left, int64_t width) {
  for (int64_t column = left; column < left + width; ++column) {
    for (int64_t row = 0; row < out.rows; ++row) {
      out(row, column) += dot(&a(row, 0), &b(0, column), b.rows);
    }
  }
}

void multiply(Matrix out, Matrix a, Matrix b, Matrix plus) {
  // One strip of columns for each thread: as wide as can be, and whole cache lines.
  const int threads = b.rows * b.columns > 1 << 17 ? threads_at_work() : 1;
  const int64_t strip = (out.columns + 16 * threads - 1) / (16 * threads) * 16;
#pragma omp parallel for schedule(static) if (threads > 1)
  for (int64_t left = 0; left < out.columns; left += strip) {
    const int64_t width = std::min(strip, out.columns - left);
    for (int64_t row = 0; row < out.rows; ++row) {
      start_row(&out(row, left), plus.data ? &plus(row, left) : nullptr, width);
    }
    (b.row_stride == 1 ? add_dot_products : add_weighted_rows)(out, a, b, left, width);
  }
}

}  // namespace

void matmul_few_rows(Context&, Tensor out, Tensor a, Tensor b, Tensor plus) {
  multiply(as_matrix(out), as_matrix(a), as_matrix(b), as_matrix(plus));
}

}  // namespace pop::fast
