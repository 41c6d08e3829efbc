// 03-cross-entropy: The loss and its gradient
//
// For the row z with the target t, where p is the softmax of its first `vocabulary` logits:
//
//   losses[row] = -log p[t]
//   z[j] = (p[j] - (j == t)) / *counted      in place; 0 in the columns from `vocabulary` on
//
// If `counted` is null, only the loss is wanted, and z stays as it is. A row whose target is
// `masked` has the loss 0 and the gradient 0. Masked rows and the spare columns may hold NaN.
// reduce_block<threads>(mine, Add()) and reduce_block<threads>(mine, Larger()) are there to use.
// The chapter prints this kernel, so write it from the CPU's loop before you look. Its variation,
// 03-label-smoothing, is printed nowhere.
//
// Read: docs/03_training_loop/1-loss.md#cross-entropy
//       docs/03_training_loop/1-loss.md#on-the-cpu
#include "03_training_loop/gpu/reduce.cuh"
#include "03_training_loop/loss.hpp"

namespace pop::gpu {
namespace {

constexpr int threads = 128;

// One block per row. Its threads go through the row side by side, three times: for the largest
// logit, for the sum, and for the gradient.
__global__ void cross_entropy_kernel(float* losses,       // [rows]
                                     float* logits,       // [rows, columns]
                                     const int* targets,  // [rows]
                                     int vocabulary, int columns, const float* counted) {
  // TODO: deal with a masked row.
  // TODO: find the largest logit, then the sum of the exponentials, and write the loss.
  // TODO: replace the logits by their gradient.
}

}  // namespace

void cross_entropy(Context&, Tensor losses, Tensor logits, Tensor targets, int64_t vocabulary,
                   Tensor counted) {
  cross_entropy_kernel<<<blocks_for(logits.size(0), 1), threads>>>(
      losses.floats(), logits.floats(), targets.ints(), vocabulary, logits.size(1),
      counted.floats());
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
