// 03-label-smoothing: Never be quite sure
//
// Cross-entropy is never content: it drives the target's logit up without end. Label smoothing
// takes a little from the target t, and spreads it over the whole vocabulary, t included:
//
//   q[j] = (1 - smoothing) * [j = t] + smoothing / vocabulary
//   loss = - the sum over j of q[j] * ln p[j],  where p is the softmax of the row
//
// Write each row's loss, and the gradient of that loss: derive it as the chapter does. No row is
// masked. Logits may be large, and a probability too small for a float. A block takes a row, and
// gpu::reduce_block<threads>(value, gpu::Add()) or gpu::Larger() combines its threads' values.
//
// Read: docs/03_training_loop/1-loss.md#the-gradient
#include "03_training_loop/gpu/reduce.cuh"
#include "common/context.hpp"

namespace pop::exercise {

constexpr int threads = 128;

__global__ void label_smoothing_kernel(float* losses,        // [rows]
                                       float* d_logits,      // [rows, vocabulary]
                                       const float* logits,  // [rows, vocabulary]
                                       const int* targets,   // [rows]
                                       int vocabulary, float smoothing) {
  // TODO: write this row's loss and its gradient.
}

void label_smoothing(Context&, Tensor losses, Tensor d_logits, Tensor logits, Tensor targets,
                     float smoothing) {
  label_smoothing_kernel<<<blocks_for(logits.size(0), 1), threads>>>(
      losses.floats(), d_logits.floats(), logits.floats(), targets.ints(), logits.size(1),
      smoothing);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
