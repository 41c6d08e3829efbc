// A warp for each row. Its lanes add up their sums by shuffles, and nobody waits for another warp.
#include "common/context.hpp"
#include "common/gpu/warp.cuh"

namespace pop::exercise {

constexpr int threads = 128;

__global__ void normalise_kernel(float* table, int64_t rows, int columns) {
  const int64_t thread = blockIdx.x * int64_t{threads} + threadIdx.x;
  const int64_t row = thread / 32;
  const int lane = threadIdx.x % 32;
  if (row >= rows) return;

  float* x = table + row * columns;
  float sum = 0;
  for (int j = lane; j < columns; j += 32) sum += x[j];
  sum = warp_sum(sum);
  for (int j = lane; j < columns; j += 32) x[j] /= sum;
}

void normalise_rows(Context&, Tensor table) {
  const int64_t rows = table.size(0);
  const unsigned blocks = blocks_for(rows, threads / 32);
  normalise_kernel<<<blocks, threads>>>(table.floats(), rows, table.size(1));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
