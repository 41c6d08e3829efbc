// 06-rms-backward: A norm that learns
//
// 05-rms-norm asked only for d_in. To train, the model needs the weight's gradient too. For each
// row, with its saved rrms:
//
//   unit   = in * rrms
//   d_unit = d_out * weight
//
//   d_in     += rrms * (d_unit - unit * average(d_unit * unit))
//   d_weight += d_out * unit
//
// Both are added to: `in` is the residual stream, whose gradient is there already. The launch gives
// each row one warp, and all rows share d_weight.
//
// Read: docs/06_llama/1-rms-norm.md#the-backward-pass
#include "06_llama/rms_norm.hpp"
#include "common/gpu/cuda.cuh"
#include "common/gpu/warp.cuh"

namespace pop::gpu {
namespace {

__global__ void rms_norm_backward_kernel(float* d_in,          // [rows, width]
                                         float* d_weight,      // [width]
                                         const float* d_out,   // [rows, width]
                                         const float* rrms,    // [rows]
                                         const float* in,      // [rows, width]
                                         const float* weight,  // [width]
                                         int64_t rows, int width) {
  // TODO: find this warp's row, and the average.
  // TODO: add to the two gradients.
}

}  // namespace

void rms_norm_backward(Context&, Tensor d_in, Tensor d_weight, Tensor d_out, Tensor rrms, Tensor in,
                       Tensor weight) {
  const dim3 block(32, 8);
  rms_norm_backward_kernel<<<blocks_for(in.size(0), block.y), block>>>(
      d_in.floats(), d_weight.floats(), d_out.floats(), rrms.floats(), in.floats(), weight.floats(),
      in.size(0), in.size(1));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
