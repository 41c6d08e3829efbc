// 05-layer-norm: Bring each token to scale
//
// For each row x:
//
//   mean = average(x)
//   rstd = 1 / sqrt(average((x - mean)²) + norm_epsilon)
//   out  = (x - mean) * rstd * weight + bias
//
// Save mean and rstd in `statistics`, for the backward pass. The launch gives each row one warp.
// warp_sum(value) returns the sum over the warp to all 32 lanes, which must all call it.
//
// The chapter prints this kernel, so write it from the CPU's loop before you look. Its variation,
// 05-rms-norm, is printed nowhere.
//
// Read: docs/05_gpt_mini/2-norm.md#the-formula
//       docs/05_gpt_mini/2-norm.md#on-the-cpu
#include "05_gpt_mini/layer_norm.hpp"
#include "common/gpu/cuda.cuh"
#include "common/gpu/warp.cuh"

namespace pop::gpu {

__global__ void layer_norm_kernel(float* out,           // [rows, width]
                                  float* statistics,    // [rows, 2]
                                  const float* in,      // [rows, width]
                                  const float* weight,  // [width]
                                  const float* bias,    // [width]
                                  int64_t rows, int width) {
  // TODO: find this warp's row, its mean and its rstd.
  // TODO: write the row of `out`, and the statistics.
}

void layer_norm(Context&, Tensor out, Tensor statistics, Tensor in, Tensor weight, Tensor bias) {
  const dim3 block(32, 8);
  layer_norm_kernel<<<blocks_for(in.size(0), block.y), block>>>(
      out.floats(), statistics.floats(), in.floats(), weight.floats(), bias.floats(), in.size(0),
      in.size(1));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
