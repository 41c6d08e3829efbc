#include "06_llama/swiglu.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::gpu {
namespace {

// [region kernel]
// One thread per element.
__global__ void swiglu_kernel(float* out, const float* gate, const float* up, int64_t count) {
  const int64_t i = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (i < count) out[i] = silu_of(gate[i]) * up[i];
}
// [endregion]

}  // namespace

void swiglu(Context&, Tensor out, Tensor gate, Tensor up) {
  constexpr int threads = 256;
  swiglu_kernel<<<blocks_for(out.count(), threads), threads>>>(out.floats(), gate.floats(),
                                                               up.floats(), out.count());
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
