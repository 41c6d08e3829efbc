// 05-layer-norm-backward: Back through the norm
//
// For each row, with its saved mean and rstd:
//
//   unit   = (in - mean) * rstd
//   d_unit = d_out * weight
//
//   d_in     += rstd * (d_unit - average(d_unit) - unit * average(d_unit * unit))
//   d_weight += d_out * unit
//   d_bias   += d_out
//
// The averages go along the row. The launch gives each row one warp, and all rows share d_weight
// and d_bias.
//
// Read: docs/05_gpt_mini/2-norm.md#the-backward-pass
#include "05_gpt_mini/layer_norm.hpp"
#include "common/gpu/cuda.cuh"
#include "common/gpu/warp.cuh"

namespace pop::gpu {

__global__ void layer_norm_backward_kernel(float* d_in,              // [rows, width]
                                           float* d_weight,          // [width]
                                           float* d_bias,            // [width]
                                           const float* d_out,       // [rows, width]
                                           const float* statistics,  // [rows, 2]: mean, rstd
                                           const float* in,          // [rows, width]
                                           const float* weight,      // [width]
                                           int64_t rows, int width) {
  // TODO: find this warp's row, and its two averages.
  // TODO: add to the three gradients.
}

void layer_norm_backward(Context&, Tensor d_in, Tensor d_weight, Tensor d_bias, Tensor d_out,
                         Tensor statistics, Tensor in, Tensor weight) {
  const dim3 block(32, 8);
  layer_norm_backward_kernel<<<blocks_for(in.size(0), block.y), block>>>(
      d_in.floats(), d_weight.floats(), d_bias.floats(), d_out.floats(), statistics.floats(),
      in.floats(), weight.floats(), in.size(0), in.size(1));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
