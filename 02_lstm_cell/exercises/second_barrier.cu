// 02-second-barrier: Wrong once in a million
//
// A matrix times one vector, as an LSTM needs it when it reads a single sequence:
//
//   out[column] = x[0] * weights[0, column] + x[1] * weights[1, column] + ...
//
// All threads need all of x, so a block fetches it into shared memory, a tile at a time. It passed
// every test on its author's GPU. In production, a few results a day are slightly off.
//
// TODO: find the bug and fix it.
// Read: docs/02_lstm_cell/5-tiling.md#two-barriers
#include "common/context.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::exercise {

constexpr int tile = 64;  // also the threads in a block

__global__ void vector_product_kernel(float* out,            // [columns]
                                      const float* x,        // [rows]
                                      const float* weights,  // [rows, columns]
                                      int64_t rows, int64_t columns) {
  __shared__ float x_tile[tile];
  const int64_t column = blockIdx.x * int64_t{tile} + threadIdx.x;

  float sum = 0;
  for (int64_t first = 0; first < rows; first += tile) {
    if (first + threadIdx.x < rows) x_tile[threadIdx.x] = x[first + threadIdx.x];
    __syncthreads();

    if (column < columns) {
      for (int i = 0; i < tile && first + i < rows; ++i) {
        sum += x_tile[i] * weights[(first + i) * columns + column];
      }
    }
  }
  if (column < columns) out[column] = sum;
}

void vector_product(Context&, Tensor out, Tensor x, Tensor weights) {
  vector_product_kernel<<<blocks_for(out.count(), tile), tile>>>(
      out.floats(), x.floats(), weights.floats(), x.count(), out.count());
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
