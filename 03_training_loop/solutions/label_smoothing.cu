// With s[j] = z[j] - largest, ln p[j] is s[j] - ln(sum of exp s). The q[j] add up to 1, so
//
//   loss = ln(sum of exp s) - (1 - smoothing) s[t] - smoothing * average(s)
//
// and its slope in z[j] is p[j] - q[j].
#include "03_training_loop/gpu/reduce.cuh"
#include "common/context.hpp"

namespace pop::exercise {

constexpr int threads = 128;

__global__ void label_smoothing_kernel(float* losses,        // [rows]
                                       float* d_logits,      // [rows, vocabulary]
                                       const float* logits,  // [rows, vocabulary]
                                       const int* targets,   // [rows]
                                       int vocabulary, float smoothing) {
  const int64_t row = blockIdx.x;
  const float* z = logits + row * vocabulary;
  const int target = targets[row];

  float largest = -INFINITY;
  for (int j = threadIdx.x; j < vocabulary; j += threads) largest = fmaxf(largest, z[j]);
  largest = gpu::reduce_block<threads>(largest, gpu::Larger());

  float sum = 0, total = 0;
  for (int j = threadIdx.x; j < vocabulary; j += threads) {
    sum += expf(z[j] - largest);
    total += z[j] - largest;
  }
  sum = gpu::reduce_block<threads>(sum, gpu::Add());
  const float average = gpu::reduce_block<threads>(total, gpu::Add()) / vocabulary;

  if (threadIdx.x == 0) {
    losses[row] = logf(sum) - (1 - smoothing) * (z[target] - largest) - smoothing * average;
  }
  for (int j = threadIdx.x; j < vocabulary; j += threads) {
    const float wanted = (j == target) * (1 - smoothing) + smoothing / vocabulary;
    d_logits[row * vocabulary + j] = expf(z[j] - largest) / sum - wanted;
  }
}

void label_smoothing(Context&, Tensor losses, Tensor d_logits, Tensor logits, Tensor targets,
                     float smoothing) {
  label_smoothing_kernel<<<blocks_for(logits.size(0), 1), threads>>>(
      losses.floats(), d_logits.floats(), logits.floats(), targets.ints(), logits.size(1),
      smoothing);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
