// 05-gelu: The bend in the MLP
//
// A gentle start. For every element:
//
//   out = x * (1 + tanh(u)) / 2     where u = 0.7978845608 * (x + 0.044715 * x³)
//
// Write constants as 0.5f and call tanhf, or the arithmetic is done in double.
//
// Read: docs/05_gpt_mini/3-gelu.md#gelu
//       docs/05_gpt_mini/3-gelu.md#the-backward-pass
#include "common/context.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::gpu {

__global__ void gelu_kernel(float* out, const float* in, int64_t count) {
  // TODO: one element for each thread.
}

void gelu(Context&, Tensor out, Tensor in) {
  constexpr int threads = 256;
  gelu_kernel<<<blocks_for(in.count(), threads), threads>>>(out.floats(), in.floats(), in.count());
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
