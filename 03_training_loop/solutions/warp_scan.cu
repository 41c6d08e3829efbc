// Five shuffles scan 32 numbers. The last lane then has their total, which is carried into the next
// 32.
#include "common/context.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::exercise {

constexpr int warps = 4;

// A warp for each row.
__global__ void running_totals_kernel(float* totals,   // [rows, columns]
                                      const float* p,  // [rows, columns]
                                      int64_t rows, int columns) {
  const int64_t row = blockIdx.x * int64_t{warps} + threadIdx.x / 32;
  const int lane = threadIdx.x % 32;
  if (row >= rows) return;

  float carry = 0;
  for (int first = 0; first < columns; first += 32) {
    const int j = first + lane;
    float x = j < columns ? p[row * columns + j] : 0;
    for (int distance = 1; distance < 32; distance *= 2) {
      const float below = __shfl_up_sync(all_lanes, x, distance);
      if (lane >= distance) x += below;
    }
    x += carry;
    if (j < columns) totals[row * columns + j] = x;
    carry = __shfl_sync(all_lanes, x, 31);
  }
}

void running_totals(Context&, Tensor totals, Tensor p) {
  const int64_t rows = p.size(0);
  const unsigned blocks = blocks_for(rows, warps);
  running_totals_kernel<<<blocks, 32 * warps>>>(totals.floats(), p.floats(), rows, p.size(1));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
