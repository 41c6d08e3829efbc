// 03-warp-scan: Running totals
//
// Top-p sampling needs the running total of each row's probabilities, which is called a scan:
//
//   totals[row, j] = p[row, 0] + p[row, 1] + ... + p[row, j]
//
// Load each number once, coalesced, and use no shared memory and no barrier.
//
// Read: docs/03_training_loop/shuffles-and-scans.md#scans
// Needs: sm_75, which the emulator imitates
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

  // TODO: scan the first 32 numbers of the row by shuffles.
  // TODO: go on through a row of any length.
}

void running_totals(Context&, Tensor totals, Tensor p) {
  const int64_t rows = p.size(0);
  const unsigned blocks = blocks_for(rows, warps);
  running_totals_kernel<<<blocks, 32 * warps>>>(totals.floats(), p.floats(), rows, p.size(1));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
