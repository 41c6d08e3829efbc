// A square of 4 × 4 elements takes 8 loads for 16 multiply-adds. The fastest matmuls do this
// within a tile of shared memory.
#include "02_lstm_cell/matmul.hpp"
#include "common/context.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::exercise {

constexpr int side = 4;  // of a thread's square of out

__global__ void product_kernel(Matrix out,  // [m, n]
                               Matrix a,    // [m, k]
                               Matrix b) {  // [k, n]
  const int64_t top = (blockIdx.y * int64_t{blockDim.y} + threadIdx.y) * side;
  const int64_t left = (blockIdx.x * int64_t{blockDim.x} + threadIdx.x) * side;
  if (!out.has(top, left)) return;

  float sums[side][side] = {};
  for (int64_t i = 0; i < a.columns; ++i) {
    float from_a[side], from_b[side];
    for (int j = 0; j < side; ++j) {
      from_a[j] = a.has(top + j, i) ? a(top + j, i) : 0.0f;
      from_b[j] = b.has(i, left + j) ? b(i, left + j) : 0.0f;
    }
    for (int r = 0; r < side; ++r) {
      for (int c = 0; c < side; ++c) sums[r][c] += from_a[r] * from_b[c];
    }
  }
  for (int r = 0; r < side; ++r) {
    for (int c = 0; c < side; ++c) {
      if (out.has(top + r, left + c)) out(top + r, left + c) = sums[r][c];
    }
  }
}

void product(Context&, Tensor out, Tensor a, Tensor b) {
  const dim3 block(16, 16);
  constexpr int covered = 16 * side;
  const dim3 grid(blocks_for(out.size(1), covered), blocks_for(out.size(0), covered));
  product_kernel<<<grid, block>>>(as_matrix(out), as_matrix(a), as_matrix(b));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
