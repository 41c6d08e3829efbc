// 06-rms-forward: Your norm joins the model
//
// For each row x:
//
//   rrms = 1 / sqrt(average(x²) + epsilon)
//   out  = x * rrms * weight
//
// If you have done 05-rms-norm, bring its forward half along. A real model asks two more things of
// it. Each model has an epsilon of its own, and the backward pass wants each row's rrms saved.
//
// The launch gives each row one warp. warp_sum(value) returns the sum over the warp to all 32
// lanes, which must all call it.
//
// Read: docs/06_llama/1-rms-norm.md#the-formula
//       docs/06_llama/1-rms-norm.md#on-the-cpu
#include "06_llama/rms_norm.hpp"
#include "common/gpu/cuda.cuh"
#include "common/gpu/warp.cuh"

namespace pop::gpu {
namespace {

__global__ void rms_norm_kernel(float* out,           // [rows, width]
                                float* rrms,          // [rows]
                                const float* in,      // [rows, width]
                                const float* weight,  // [width]
                                float epsilon, int64_t rows, int width) {
  // TODO: find this warp's row, and its rrms.
  // TODO: write the row of `out`, and save the rrms.
}

}  // namespace

void rms_norm(Context&, Tensor out, Tensor rrms, Tensor in, Tensor weight, float epsilon) {
  const dim3 block(32, 8);
  rms_norm_kernel<<<blocks_for(in.size(0), block.y), block>>>(
      out.floats(), rrms.floats(), in.floats(), weight.floats(), epsilon, in.size(0), in.size(1));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
