#include "06_llama/swiglu.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::gpu {
namespace {

// [region kernel]
// d_gate = d_out * up * silu'(gate), and d_up = d_out * silu(gate). One thread per element.
__global__ void swiglu_backward_kernel(float* d_gate, float* d_up, const float* d_out,
                                       const float* gate, const float* up, int64_t count) {
  const int64_t i = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (i >= count) return;
  const float gradient = d_out[i], g = gate[i];  // before either result can take d_out's place
  d_gate[i] = gradient * up[i] * silu_slope(g);
  d_up[i] = gradient * silu_of(g);
}
// [endregion]

}  // namespace

void swiglu_backward(Context&, Tensor d_gate, Tensor d_up, Tensor d_out, Tensor gate, Tensor up) {
  constexpr int threads = 256;
  swiglu_backward_kernel<<<blocks_for(d_out.count(), threads), threads>>>(
      d_gate.floats(), d_up.floats(), d_out.floats(), gate.floats(), up.floats(), d_out.count());
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
