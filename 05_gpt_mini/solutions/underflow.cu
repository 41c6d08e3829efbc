// A gradient may be in fp16 only while it is scaled: multiply before rounding, and widen before
// dividing.
#include <cuda_fp16.h>

#include "common/context.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::exercise {

__global__ void begin_backward_kernel(__half* scaled, const float* probabilities, float tokens,
                                      float scale, int64_t n) {
  const int64_t i = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (i >= n) return;
  const float gradient = probabilities[i] / tokens;
  scaled[i] = __float2half(gradient * scale);
}

__global__ void end_backward_kernel(float* gradients, const __half* scaled, float scale,
                                    int64_t n) {
  const int64_t i = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (i < n) gradients[i] = __half2float(scaled[i]) / scale;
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
