// The bias and GELU are the matmul's epilogue. Its result crosses the memory bus once, not five
// times.
#include "02_lstm_cell/matmul.hpp"
#include "05_gpt_mini/gelu.hpp"
#include "common/gpu/ptx.cuh"

namespace pop::exercise {

using namespace fast;

constexpr int warps = 4, across = 4;  // a warp makes 16 rows, and `across` times 8 columns

__device__ uint32_t load_pair(MatrixOf<bf16> from, int row, int column) {
  return row < from.rows ? *from.at<uint32_t>(row, column) : 0;
}

__global__ void layer_kernel(Matrix out, MatrixOf<bf16> x, MatrixOf<bf16> w, const float* bias) {
  const int top = 16 * blockIdx.y, left = 8 * across * (blockIdx.x * warps + threadIdx.x / 32);
  const int r = threadIdx.x % 32 / 4, c = 2 * (threadIdx.x % 4);

  float sums[across][4] = {};
  for (int first = 0; first < x.columns; first += 16) {
    const int k = first + c;
    const uint32_t from_x[4] = {load_pair(x, top + r, k), load_pair(x, top + r + 8, k),
                                load_pair(x, top + r, k + 8), load_pair(x, top + r + 8, k + 8)};
#pragma unroll
    for (int j = 0; j < across; ++j) {
      const int n = left + 8 * j + r;
      mma_16x8x16(sums[j], from_x, load_pair(w, n, k), load_pair(w, n, k + 8));
    }
  }

#pragma unroll
  for (int j = 0; j < across; ++j) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const int row = top + r + 8 * (i / 2), column = left + 8 * j + c + i % 2;
      if (out.has(row, column)) out(row, column) = gelu_of(sums[j][i] + bias[column]);
    }
  }
}

void gelu_layer(Context&, Tensor out, Tensor x, Tensor w, Tensor bias) {
  const int m = out.size(0), n = out.size(1);
  const dim3 tiles(blocks_for(n, 8 * across * warps), blocks_for(m, 16));
  layer_kernel<<<tiles, 32 * warps>>>(as_matrix(out), as_matrix<bf16>(x), as_matrix<bf16>(w),
                                      bias.floats());
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
