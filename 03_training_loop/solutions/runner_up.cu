// A reduction works on anything that can be combined in any grouping. Here that is a pair.
#include "common/context.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::exercise {

constexpr int warps = 4;

struct TopTwo {
  float best, second;
};

__device__ TopTwo combine(TopTwo a, TopTwo b) {
  const float loser = fminf(a.best, b.best);
  return {fmaxf(a.best, b.best), fmaxf(loser, fmaxf(a.second, b.second))};
}

// A warp for each row.
__global__ void top_two_kernel(float* top,           // [rows, 2]
                               const float* logits,  // [rows, columns]
                               int64_t rows, int columns) {
  const int64_t row = blockIdx.x * int64_t{warps} + threadIdx.x / 32;
  const int lane = threadIdx.x % 32;
  if (row >= rows) return;

  TopTwo mine = {-INFINITY, -INFINITY};
  for (int j = lane; j < columns; j += 32) {
    mine = combine(mine, {logits[row * columns + j], -INFINITY});
  }
  for (int distance = 16; distance > 0; distance /= 2) {
    const float best = __shfl_xor_sync(all_lanes, mine.best, distance);
    const float second = __shfl_xor_sync(all_lanes, mine.second, distance);
    mine = combine(mine, {best, second});
  }
  if (lane == 0) {
    top[2 * row] = mine.best;
    top[2 * row + 1] = mine.second;
  }
}

void top_two(Context&, Tensor top, Tensor logits) {
  const int64_t rows = logits.size(0);
  const unsigned blocks = blocks_for(rows, warps);
  top_two_kernel<<<blocks, 32 * warps>>>(top.floats(), logits.floats(), rows, logits.size(1));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
