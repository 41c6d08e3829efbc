// 03-mean-loss: A loss too good to be true
//
// This finds the mean loss per token of a batch of padded sentences. Its author changed --context
// from 24 to 48, and the loss halved, before the model had taken a single step.
//
// TODO: make it the mean over the real tokens, or 0 if there are none.
// Read: docs/03_training_loop/3-smallest-loop.md#padding-and-masks
#include "03_training_loop/gpu/reduce.cuh"
#include "03_training_loop/loss.hpp"
#include "common/context.hpp"

namespace pop::exercise {

constexpr int threads = 128;

// One block. The loss is 0 wherever the target is `masked`.
__global__ void mean_loss_kernel(float* mean, const float* losses, const int* targets, int tokens) {
  float sum = 0;
  for (int i = threadIdx.x; i < tokens; i += threads) {
    if (targets[i] != masked) sum += losses[i];
  }
  sum = gpu::reduce_block<threads>(sum, gpu::Add());
  if (threadIdx.x == 0) *mean = sum / tokens;
}

void mean_loss(Context&, Tensor mean, Tensor losses, Tensor targets) {
  mean_loss_kernel<<<1, threads>>>(mean.floats(), losses.floats(), targets.ints(), losses.count());
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
