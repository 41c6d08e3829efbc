// A thread adds up a band of one column in a register. The bands keep the GPU full, and only their
// sums queue.
#include "common/context.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::exercise {

constexpr int band = 32;  // rows for each block

__global__ void weight_gradient_kernel(float* d_weight,     // [width]
                                       const float* d_out,  // [rows, width]
                                       const float* unit,   // [rows, width]
                                       int64_t rows, int width) {
  const int64_t first = blockIdx.x * int64_t{band};
  const int i = blockIdx.y * blockDim.x + threadIdx.x;
  if (i >= width) return;

  float sum = 0;
  for (int64_t row = first; row < first + band && row < rows; ++row) {
    sum += d_out[row * width + i] * unit[row * width + i];
  }
  atomicAdd(&d_weight[i], sum);
}

void weight_gradient(Context&, Tensor d_weight, Tensor d_out, Tensor unit) {
  const int64_t rows = d_out.size(0);
  const int width = d_out.size(1);
  const dim3 grid(blocks_for(rows, band), blocks_for(width, 128)), block(128);
  weight_gradient_kernel<<<grid, block>>>(d_weight.floats(), d_out.floats(), unit.floats(), rows,
                                          width);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
