// 05-skip-the-step: One infinity spoils the step
//
// One step of SGD with loss scaling. The gradients are in fp16, and `scale` times too large.
//
//   If all are finite:  overflowed[0] = 0, and weights[i] -= rate * gradients[i] / scale
//   If any is not:      overflowed[0] = 1, and no weight changes
//
// Decide on the GPU: the host should not have to wait for the answer.
//
// Read: docs/05_gpt_mini/rounding.md#skipping-a-step
// Needs: sm_75, which the emulator imitates
#include <cuda_fp16.h>

#include "common/buffer.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::exercise {

__global__ void find_overflow_kernel(int* overflowed, const __half* gradients, int64_t n) {
  // TODO
}

__global__ void guarded_update_kernel(float* weights, const __half* gradients,
                                      const int* overflowed, float rate, float scale, int64_t n) {
  // TODO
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
