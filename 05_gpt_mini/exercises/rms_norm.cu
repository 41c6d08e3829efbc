// 05-rms-norm: A norm without a mean
//
// Many newer models drop the mean and the bias, and divide by the root of the mean square:
//
//   r   = 1 / sqrt(average(x²) + norm_epsilon)
//   out = x * r * weight
//
// This is RMSNorm. No page gives its backward pass, so derive it, as the book does for layer norm.
// Nothing was saved, and only d_in is wanted. Overwrite it.
//
// Read: docs/05_gpt_mini/2-norm.md#the-backward-pass
#include "05_gpt_mini/layer_norm.hpp"
#include "common/gpu/cuda.cuh"
#include "common/gpu/warp.cuh"

namespace pop::exercise {

__global__ void rms_norm_kernel(float* out,           // [rows, width]
                                float* d_in,          // [rows, width]
                                const float* d_out,   // [rows, width]
                                const float* in,      // [rows, width]
                                const float* weight,  // [width]
                                int64_t rows, int width) {
  const int64_t row = blockIdx.x * int64_t{blockDim.y} + threadIdx.y;
  if (row >= rows) return;

  // TODO: the forward pass: write this row of `out`.
  // TODO: the backward pass: write this row of `d_in`.
}

void rms_norm_both_ways(Context&, Tensor out, Tensor d_in, Tensor d_out, Tensor in, Tensor weight) {
  const dim3 block(32, 8);
  rms_norm_kernel<<<blocks_for(in.size(0), block.y), block>>>(
      out.floats(), d_in.floats(), d_out.floats(), in.floats(), weight.floats(), in.size(0),
      in.size(1));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
