// 01-negative-sampling: The loss that makes the map
//
// For one example, with its centre and `count` candidates, of which number 0 is the real one:
//
//   score[k]       = centre . candidate[k]
//   loss           = the sum over k of judge_score(score[k], k == 0).loss
//   error[k]       = judge_score(score[k], k == 0).error
//   d_candidate[k] = error[k] * centre
//   d_centre       = the sum over k of error[k] * candidate[k]
//
// All three outputs are to be overwritten. The launch gives each example one warp, whose threads
// can add up a score with the shuffles of 01-cosine.
//
// Read: docs/01_embedding/4-word-vectors.md#its-gradient
//       docs/01_embedding/4-word-vectors.md#the-code
#include "01_embedding/negative_sampling.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::gpu {

__global__ void negative_sampling_kernel(float* losses,            // [examples]
                                         float* d_centres,         // [examples, width]
                                         float* d_candidates,      // [examples, count, width]
                                         const float* centres,     // [examples, width]
                                         const float* candidates,  // [examples, count, width]
                                         int64_t examples, int64_t count, int64_t width) {
  const int64_t example = int64_t{blockIdx.x} * blockDim.y + threadIdx.y;
  if (example >= examples) return;

  // TODO: for each candidate, work out its score as a warp, and then its share of the outputs.
  // TODO: store the loss.
}

void negative_sampling(Context&, Tensor losses, WordRows gradients, WordRows vectors) {
  const int64_t examples = losses.count();
  const dim3 block(32, 8);
  negative_sampling_kernel<<<blocks_for(examples, block.y), block>>>(
      losses.floats(), gradients.centres.floats(), gradients.candidates.floats(),
      vectors.centres.floats(), vectors.candidates.floats(), examples, vectors.candidates.size(1),
      vectors.candidates.size(2));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
