// One launch looks at all gradients, and the next obeys its flag. The host never sees it.
#include <cuda_fp16.h>

#include "common/buffer.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::exercise {

__global__ void find_overflow_kernel(int* overflowed, const __half* gradients, int64_t n) {
  const int64_t i = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (i < n && !isfinite(__half2float(gradients[i]))) *overflowed = 1;
}

__global__ void guarded_update_kernel(float* weights, const __half* gradients,
                                      const int* overflowed, float rate, float scale, int64_t n) {
  const int64_t i = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (i >= n || *overflowed) return;
  weights[i] -= rate * (__half2float(gradients[i]) / scale);
}

void guarded_step(Context&, Tensor weights, Tensor overflowed, Tensor gradients, float rate,
                  float scale) {
  const int64_t n = weights.count();
  const unsigned blocks = blocks_for(n, 256);
  zero(overflowed);
  find_overflow_kernel<<<blocks, 256>>>(overflowed.ints(), gradients.as<__half>(), n);
  guarded_update_kernel<<<blocks, 256>>>(weights.floats(), gradients.as<__half>(),
                                         overflowed.ints(), rate, scale, n);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
