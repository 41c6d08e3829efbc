// 02-register-tile: More than one element for a thread
//
// Here is the naive matmul again. It makes two loads for every multiply-add. Shared memory is one
// way to reuse a load, but there is a still faster place to keep a number: a register.
//
// TODO: get by with 0.7 loads for each multiply-add, without a barrier. Change the launch to suit.
// Read: docs/02_lstm_cell/5-tiling.md#tiling
#include "02_lstm_cell/matmul.hpp"
#include "common/context.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::exercise {

__global__ void product_kernel(Matrix out,  // [m, n]
                               Matrix a,    // [m, k]
                               Matrix b) {  // [k, n]
  const int64_t row = blockIdx.y * int64_t{blockDim.y} + threadIdx.y;
  const int64_t column = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (!out.has(row, column)) return;

  float sum = 0;
  for (int64_t i = 0; i < a.columns; ++i) sum += a(row, i) * b(i, column);
  out(row, column) = sum;
}

void product(Context&, Tensor out, Tensor a, Tensor b) {
  const dim3 block(16, 16);
  const dim3 grid(blocks_for(out.size(1), block.x), blocks_for(out.size(0), block.y));
  product_kernel<<<grid, block>>>(as_matrix(out), as_matrix(a), as_matrix(b));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
