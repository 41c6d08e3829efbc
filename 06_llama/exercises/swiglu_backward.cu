// 06-swiglu-backward: One gradient in, two out
//
// The forward pass was out = silu(gate) * up. Write the gradient of each factor, and overwrite what
// was there. silu_of(x) and its derivative silu_slope(x) are included.
//
// To save memory, the model hands you d_out itself as the place for one of the two results.
//
// Read: docs/06_llama/3-swiglu.md#the-backward-pass
#include "06_llama/swiglu.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::gpu {
namespace {

__global__ void swiglu_backward_kernel(float* d_gate, float* d_up, const float* d_out,
                                       const float* gate, const float* up, int64_t count) {
  // TODO: one element for each thread.
}

}  // namespace

void swiglu_backward(Context&, Tensor d_gate, Tensor d_up, Tensor d_out, Tensor gate, Tensor up) {
  constexpr int threads = 256;
  swiglu_backward_kernel<<<blocks_for(d_out.count(), threads), threads>>>(
      d_gate.floats(), d_up.floats(), d_out.floats(), gate.floats(), up.floats(), d_out.count());
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
