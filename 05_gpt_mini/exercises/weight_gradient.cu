// 05-weight-gradient: Every row queues for the weights
//
// The norm's weights get a share of their gradient from every token:
//
//   d_weight[i] += the sum over all rows of d_out[row, i] * unit[row, i]
//
// As in the plain backward kernel, that is one atomic for every element, on only `width` addresses.
//
// TODO: get by with a sixteenth of the atomics, and keep the loads coalesced. Try to keep many
// threads at work too: a thread for each column alone would leave most of a GPU idle.
// Read: docs/05_gpt_mini/2-norm.md#the-code
#include "common/context.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::exercise {

__global__ void weight_gradient_kernel(float* d_weight,     // [width]
                                       const float* d_out,  // [rows, width]
                                       const float* unit,   // [rows, width]
                                       int64_t rows, int width) {
  const int64_t row = blockIdx.x * int64_t{blockDim.y} + threadIdx.y;
  if (row >= rows) return;

  for (int i = threadIdx.x; i < width; i += warpSize) {
    atomicAdd(&d_weight[i], d_out[row * width + i] * unit[row * width + i]);
  }
}

void weight_gradient(Context&, Tensor d_weight, Tensor d_out, Tensor unit) {
  const int64_t rows = d_out.size(0);
  const int width = d_out.size(1);
  const dim3 grid(blocks_for(rows, 8)), block(32, 8);
  weight_gradient_kernel<<<grid, block>>>(d_weight.floats(), d_out.floats(), unit.floats(), rows,
                                          width);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
