// 03-idle-lanes: Right for sentences of 32 words
//
// The first step of a softmax, for rows of at most 32 scores:
//
//   scores[row, j] -= the largest score of that row
//
// It is right for rows of exactly 32. For shorter ones it is right on some GPUs, on some inputs.
//
// TODO: find the bug and fix it.
// Read: docs/03_training_loop/shuffles-and-scans.md#every-lane-must-come
// Needs: sm_75, which the emulator imitates
#include "common/context.hpp"
#include "common/gpu/warp.cuh"

namespace pop::exercise {

constexpr int warps = 4;

// A warp for each row, and a lane for each score.
__global__ void subtract_largest_kernel(float* scores, int64_t rows, int length) {
  const int64_t row = blockIdx.x * int64_t{warps} + threadIdx.x / 32;
  const int lane = threadIdx.x % 32;
  if (row >= rows) return;

  if (lane < length) {
    const float score = scores[row * length + lane];
    scores[row * length + lane] = score - warp_max(score);
  }
}

void subtract_largest(Context&, Tensor scores) {
  const int64_t rows = scores.size(0);
  const unsigned blocks = blocks_for(rows, warps);
  subtract_largest_kernel<<<blocks, 32 * warps>>>(scores.floats(), rows, scores.size(1));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
