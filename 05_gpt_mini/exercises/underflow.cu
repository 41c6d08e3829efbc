// 05-underflow: A loss scale that saves nothing
//
// The gradient of a logit that is not the target is its probability over the tokens of the step. On
// its way back through the model it is stored in fp16, times the loss scale. At the end, the scale
// is taken off. Here are the first and the last of those kernels.
//
// Whatever the scale, small gradients arrive as zero. There are two bugs.
//
// TODO: find both and fix them. `scaled` stays in fp16.
// Read: docs/05_gpt_mini/rounding.md#scale-before-you-round
// Needs: sm_75, which the emulator imitates
#include <cuda_fp16.h>

#include "common/context.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::exercise {

__global__ void begin_backward_kernel(__half* scaled, const float* probabilities, float tokens,
                                      float scale, int64_t n) {
  const int64_t i = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (i >= n) return;
  const __half gradient = __float2half(probabilities[i] / tokens);
  scaled[i] = gradient * __float2half(scale);
}

__global__ void end_backward_kernel(float* gradients, const __half* scaled, float scale,
                                    int64_t n) {
  const int64_t i = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (i < n) gradients[i] = __half2float(scaled[i] / __float2half(scale));
}

void scaled_backward(Context&, Tensor gradients, Tensor scaled, Tensor probabilities, float tokens,
                     float scale) {
  const int64_t n = gradients.count();
  const unsigned blocks = blocks_for(n, 256);
  begin_backward_kernel<<<blocks, 256>>>(scaled.as<__half>(), probabilities.floats(), tokens, scale,
                                         n);
  end_backward_kernel<<<blocks, 256>>>(gradients.floats(), scaled.as<__half>(), scale, n);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
