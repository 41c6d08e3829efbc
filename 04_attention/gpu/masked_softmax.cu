#include <cmath>

#include "04_attention/gpu/stored.hpp"
#include "common/gpu/warp.cuh"

namespace pop::gpu {
namespace {

// [region kernel]
// One warp per query. The mask is just the end of the loops: hidden keys keep their 0.
__global__ void masked_softmax_kernel(float* table,  // [rows, keys]
                                      int64_t rows, int queries, int keys,
                                      AttentionOptions options) {
  const int64_t row = blockIdx.x * int64_t{blockDim.y} + threadIdx.y;
  if (row >= rows) return;
  const int visible = options.visible(row % queries, keys);
  float* scores = table + row * keys;

  float largest = -INFINITY, sum = 0;
  for (int j = threadIdx.x; j < visible; j += warpSize) largest = fmaxf(largest, scores[j]);
  largest = warp_max(largest);
  for (int j = threadIdx.x; j < visible; j += warpSize) sum += expf(scores[j] - largest);
  sum = warp_sum(sum);
  for (int j = threadIdx.x; j < visible; j += warpSize) scores[j] = expf(scores[j] - largest) / sum;
}
// [endregion]

}  // namespace

void masked_softmax(Tensor table, const AttentionOptions& options) {
  const dim3 block(32, 4);
  const int64_t rows = table.size(0) * table.size(1) * table.size(2);
  masked_softmax_kernel<<<blocks_for(rows, block.y), block>>>(table.floats(), rows, table.size(2),
                                                              table.size(3), options);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
