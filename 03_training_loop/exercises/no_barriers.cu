// 03-no-barriers: A block is too much for 27 numbers
//
// Turn counts into probabilities:  table[row, j] /= table[row, 0] + table[row, 1] + ...
//
// The rows are usually short, and there are very many. A block of 128 threads for each spends its
// time at nine barriers, with most of its threads idle.
//
// TODO: do it with no barrier, and keep the accesses coalesced. A row may have any length.
// Read: docs/03_training_loop/shuffles-and-scans.md#reductions-in-a-warp
// Needs: sm_75, which the emulator imitates
#include "03_training_loop/gpu/reduce.cuh"
#include "common/context.hpp"
#include "common/gpu/warp.cuh"

namespace pop::exercise {

constexpr int threads = 128;

__global__ void normalise_kernel(float* table, int64_t rows, int columns) {
  float* x = table + blockIdx.x * int64_t{columns};
  float sum = 0;
  for (int j = threadIdx.x; j < columns; j += threads) sum += x[j];
  sum = gpu::reduce_block<threads>(sum, gpu::Add());
  for (int j = threadIdx.x; j < columns; j += threads) x[j] /= sum;
}

void normalise_rows(Context&, Tensor table) {
  const int64_t rows = table.size(0);
  normalise_kernel<<<rows, threads>>>(table.floats(), rows, table.size(1));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
