// Padding must stay out of the count as well as the sum.
#include "03_training_loop/gpu/reduce.cuh"
#include "03_training_loop/loss.hpp"
#include "common/context.hpp"

namespace pop::exercise {

constexpr int threads = 128;

// One block. The loss is 0 wherever the target is `masked`.
__global__ void mean_loss_kernel(float* mean, const float* losses, const int* targets, int tokens) {
  float sum = 0;
  int counted = 0;
  for (int i = threadIdx.x; i < tokens; i += threads) {
    if (targets[i] != masked) sum += losses[i], ++counted;
  }
  sum = gpu::reduce_block<threads>(sum, gpu::Add());
  counted = gpu::reduce_block<threads>(counted, gpu::Add());
  if (threadIdx.x == 0) *mean = counted > 0 ? sum / counted : 0;
}

void mean_loss(Context&, Tensor mean, Tensor losses, Tensor targets) {
  mean_loss_kernel<<<1, threads>>>(mean.floats(), losses.floats(), targets.ints(), losses.count());
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
