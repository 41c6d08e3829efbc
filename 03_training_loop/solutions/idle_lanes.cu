// A lane that has no score must still take part in the shuffles, with a value that cannot win.
#include "common/context.hpp"
#include "common/gpu/warp.cuh"

namespace pop::exercise {

constexpr int warps = 4;

// A warp for each row, and a lane for each score.
__global__ void subtract_largest_kernel(float* scores, int64_t rows, int length) {
  const int64_t row = blockIdx.x * int64_t{warps} + threadIdx.x / 32;
  const int lane = threadIdx.x % 32;
  if (row >= rows) return;

  const float score = lane < length ? scores[row * length + lane] : -INFINITY;
  const float largest = warp_max(score);
  if (lane < length) scores[row * length + lane] = score - largest;
}

void subtract_largest(Context&, Tensor scores) {
  const int64_t rows = scores.size(0);
  const unsigned blocks = blocks_for(rows, warps);
  subtract_largest_kernel<<<blocks, 32 * warps>>>(scores.floats(), rows, scores.size(1));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
