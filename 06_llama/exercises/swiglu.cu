// 06-swiglu: A gate for each unit
//
// For every element:
//
//   out = silu(gate) * up     where silu(x) = x * sigmoid(x)
//
// Write the sigmoid yourself, with expf. A gate may be as far out as 100, on either side.
//
// Read: docs/06_llama/3-swiglu.md#the-formula
//       docs/06_llama/3-swiglu.md#on-the-cpu
#include <cmath>

#include "common/context.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::gpu {
namespace {

__global__ void swiglu_kernel(float* out, const float* gate, const float* up, int64_t count) {
  // TODO: one element for each thread.
}

}  // namespace

void swiglu(Context&, Tensor out, Tensor gate, Tensor up) {
  constexpr int threads = 256;
  swiglu_kernel<<<blocks_for(out.count(), threads), threads>>>(out.floats(), gate.floats(),
                                                               up.floats(), out.count());
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
