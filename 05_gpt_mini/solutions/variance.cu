// Two large numbers that are nearly equal lose their leading digits when subtracted, and only
// rounding error is left. Distances from the mean are small to begin with.
#include "05_gpt_mini/layer_norm.hpp"
#include "common/gpu/cuda.cuh"
#include "common/gpu/warp.cuh"

namespace pop::exercise {

__global__ void rstd_kernel(float* rstd,      // [rows]
                            const float* in,  // [rows, width]
                            int64_t rows, int width) {
  const int64_t row = blockIdx.x * int64_t{blockDim.y} + threadIdx.y;
  if (row >= rows) return;
  const float* x = in + row * width;

  float sum = 0;
  for (int i = threadIdx.x; i < width; i += warpSize) sum += x[i];
  const float mean = warp_sum(sum) / width;

  float squares = 0;
  for (int i = threadIdx.x; i < width; i += warpSize) squares += (x[i] - mean) * (x[i] - mean);
  const float variance = warp_sum(squares) / width;
  if (threadIdx.x == 0) rstd[row] = 1 / sqrtf(variance + norm_epsilon);
}

void find_rstd(Context&, Tensor rstd, Tensor in) {
  const dim3 block(32, 8);
  rstd_kernel<<<blocks_for(in.size(0), block.y), block>>>(rstd.floats(), in.floats(), in.size(0),
                                                          in.size(1));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
