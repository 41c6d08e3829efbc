// 05-variance: A shortcut with a hole in it
//
// This kernel finds each row's rstd, 1 / sqrt(variance + epsilon). It saves a pass over the row by
// a rule from school: the variance is the mean of the squares minus the square of the mean. It
// agrees with the reference on a fresh model. Deep in a trained one, where whole rows have drifted
// far from 0, it gives nonsense.
//
// TODO: find out why, and fix it. Stay with float.
// Read: docs/05_gpt_mini/2-norm.md#on-the-cpu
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

  float sum = 0, squares = 0;
  for (int i = threadIdx.x; i < width; i += warpSize) {
    sum += x[i];
    squares += x[i] * x[i];
  }
  const float mean = warp_sum(sum) / width;
  const float variance = fmaxf(warp_sum(squares) / width - mean * mean, 0);
  if (threadIdx.x == 0) rstd[row] = 1 / sqrtf(variance + norm_epsilon);
}

void find_rstd(Context&, Tensor rstd, Tensor in) {
  const dim3 block(32, 8);
  rstd_kernel<<<blocks_for(in.size(0), block.y), block>>>(rstd.floats(), in.floats(), in.size(0),
                                                          in.size(1));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
