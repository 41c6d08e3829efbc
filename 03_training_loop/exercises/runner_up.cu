// 03-runner-up: The best and the second best
//
// How sure is the model? Find the two largest logits of each row:
//
//   top[row, 0] = the largest     top[row, 1] = the largest of all the others
//
// If the largest occurs twice, both are equal. A row has at least two logits. Load each logit once,
// coalesced, and use no shared memory and no barrier.
//
// Read: docs/03_training_loop/shuffles-and-scans.md#reducing-more-than-a-number
// Needs: sm_75, which the emulator imitates
#include "common/context.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::exercise {

constexpr int warps = 4;

// A warp for each row.
__global__ void top_two_kernel(float* top,           // [rows, 2]
                               const float* logits,  // [rows, columns]
                               int64_t rows, int columns) {
  const int64_t row = blockIdx.x * int64_t{warps} + threadIdx.x / 32;
  const int lane = threadIdx.x % 32;
  if (row >= rows) return;

  // TODO: find the best two among this lane's logits.
  // TODO: combine the lanes' pairs by shuffles, and let one lane store the result.
}

void top_two(Context&, Tensor top, Tensor logits) {
  const int64_t rows = logits.size(0);
  const unsigned blocks = blocks_for(rows, warps);
  top_two_kernel<<<blocks, 32 * warps>>>(top.floats(), logits.floats(), rows, logits.size(1));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
