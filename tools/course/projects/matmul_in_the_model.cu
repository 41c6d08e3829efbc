// With --mine, this takes the place of 02_lstm_cell/gpu/matmul_tiled.cu. A model multiplies views
// of any size and adds to the result, so the learner's step is given dense, padded copies. The
// runner defines YOUR_matmul as that step's namespace.
#include <algorithm>

#include "02_lstm_cell/versions.hpp"
#include "common/buffer.hpp"
#include "common/gpu/cuda.cuh"
#include "tools/course/projects/matmul.hpp"
#include "tools/course/projects/padding.hpp"

namespace pop::gpu {
namespace {

constexpr exercise::MatmulStep yours = exercise::YOUR_matmul::step;

__global__ void add_kernel(Matrix out, Matrix sums, Matrix plus) {
  const int64_t row = blockIdx.y, column = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (!out.has(row, column)) return;
  out(row, column) = plus.data ? sums(row, column) + plus(row, column) : sums(row, column);
}

Shape padded(Tensor matrix) {
  return {course::round_up(matrix.size(0), yours.multiple),
          course::round_up(matrix.size(1), yours.multiple)};
}

void multiply_band(Context& context, Tensor out, Tensor a, Tensor dense_b, Tensor plus) {
  const Scratch dense_a(context, padded(a), yours.type), sums(context, padded(out));
  course::pad(dense_a, a);
  yours.multiply(context, sums, dense_a, dense_b);
  const dim3 grid(blocks_for(out.size(1), 64), out.size(0));
  add_kernel<<<grid, 64>>>(as_matrix(out), as_matrix(sums), as_matrix(plus));
  CUDA_CHECK_LAUNCH();
}

}  // namespace

// It goes in bands of rows, so that the learner's indices fit in an int and the grids are legal.
void matmul_tiled(Context& context, Tensor out, Tensor a, Tensor b, Tensor plus) {
  if (course::steps_aside(context, "matmul")) return matmul_naive(context, out, a, b, plus);
  expect(padded(b).count() <= INT32_MAX, "a factor of ", b.shape, " is too large for the project");
  const Scratch dense_b(context, padded(b), yours.type);
  course::pad(dense_b, b);

  const int64_t band_rows =
      std::clamp<int64_t>((1 << 28) / std::max(b.size(0), b.size(1)), 1, 1 << 15);
  for (int64_t first = 0; first < out.size(0); first += band_rows) {
    const int64_t rows = std::min(band_rows, out.size(0) - first);
    const auto band = [&](Tensor x) { return x.rank() < 2 ? x : x.slice(0, first, rows); };
    multiply_band(context, band(out), band(a), dense_b, band(plus));
  }
}

}  // namespace pop::gpu
