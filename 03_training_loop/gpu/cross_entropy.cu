#include "03_training_loop/gpu/reduce.cuh"
#include "03_training_loop/loss.hpp"

namespace pop::gpu {
namespace {

constexpr int threads = 128;

// [region kernel]
// One block per row. Its threads go through the row side by side, three times: for the largest
// logit, for the sum, and for the gradient.
__global__ void cross_entropy_kernel(float* losses,       // [rows]
                                     float* logits,       // [rows, columns]
                                     const int* targets,  // [rows]
                                     int vocabulary, int columns, const float* counted) {
  const int64_t row = blockIdx.x;
  float* z = logits + row * columns;
  const int target = targets[row];
  if (target == masked) {  // the whole block leaves together, so no barrier is left waiting
    if (threadIdx.x == 0) losses[row] = 0;
    for (int j = threadIdx.x; counted && j < columns; j += threads) z[j] = 0;
    return;
  }
  const float target_logit = z[target];  // read now, before another thread overwrites it

  float largest = -INFINITY;
  for (int j = threadIdx.x; j < vocabulary; j += threads) largest = fmaxf(largest, z[j]);
  largest = reduce_block<threads>(largest, Larger());

  float sum = 0;
  for (int j = threadIdx.x; j < vocabulary; j += threads) sum += expf(z[j] - largest);
  sum = reduce_block<threads>(sum, Add());

  if (threadIdx.x == 0) losses[row] = logf(sum) - (target_logit - largest);
  if (!counted) return;

  const float scale = 1 / *counted;
  for (int j = threadIdx.x; j < columns; j += threads) {
    const float probability = j < vocabulary ? expf(z[j] - largest) / sum : 0;
    z[j] = (probability - (j == target)) * scale;
  }
}
// [endregion]

}  // namespace

void cross_entropy(Context&, Tensor losses, Tensor logits, Tensor targets, int64_t vocabulary,
                   Tensor counted) {
  cross_entropy_kernel<<<blocks_for(logits.size(0), 1), threads>>>(
      losses.floats(), logits.floats(), targets.ints(), vocabulary, logits.size(1),
      counted.floats());
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
