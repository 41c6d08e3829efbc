// 04-masked-softmax: Turn scores into weights
//
//   row[j] = exp(row[j] - largest) / sum  for the keys below options.visible(i, keys)
//
// Row number `row` belongs to query i = row % queries. Leave the scores of hidden keys as they are.
// One warp takes a row: threadIdx.x is the lane, and a block has blockDim.y warps. All 32 lanes
// call warp_max(x) or warp_sum(x) together, and all get the result.
//
// The chapter prints this kernel, so write it from the CPU's loop before you look. Its variation,
// 04-window, is printed nowhere.
//
// Read: docs/04_attention/1-looking-up.md#queries-keys-and-values
//       docs/04_attention/1-looking-up.md#the-cpu-code
#include <cmath>

#include "04_attention/gpu/stored.hpp"
#include "common/gpu/warp.cuh"

namespace pop::gpu {

__global__ void masked_softmax_kernel(float* table,  // [rows, keys]
                                      int64_t rows, int queries, int keys,
                                      AttentionOptions options) {
  // TODO: find this warp's row.
  // TODO: find its largest score, then the sum, and then write the weights.
}

void masked_softmax(Tensor table, const AttentionOptions& options) {
  const dim3 block(32, 4);
  const int64_t rows = table.size(0) * table.size(1) * table.size(2);
  masked_softmax_kernel<<<blocks_for(rows, block.y), block>>>(table.floats(), rows, table.size(2),
                                                              table.size(3), options);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
