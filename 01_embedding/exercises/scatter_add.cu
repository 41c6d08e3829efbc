// 01-scatter-add: Send the gradients back
//
// The lookup's backward pass adds each token's row to the row of the table that it came from:
//
//   table[ids[token], i] += scale * rows[token, i]
//
// Ids repeat, and every one of their additions must count. The launch is the lookup's.
//
// The chapter prints this kernel, so write it from the CPU's loop before you look. Its variation,
// 01-average-backward, is printed nowhere.
//
// Read: docs/01_embedding/3-learning.md#backward-through-a-lookup
//       docs/01_embedding/3-learning.md#sparse-updates
#include "01_embedding/embedding.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::gpu {

__global__ void scatter_add_kernel(float* table,       // [vocabulary, width]
                                   const float* rows,  // [tokens, width]
                                   const int* ids,     // [tokens]
                                   int64_t tokens, int64_t width, float scale) {
  // TODO: one warp for each token, as in the lookup, with the data going the other way.
}

void scatter_add(Context&, Tensor table, Tensor rows, Tensor ids, float scale) {
  const int64_t tokens = rows.size(0), width = rows.size(1);
  const dim3 block(32, 8);
  scatter_add_kernel<<<blocks_for(tokens, block.y), block>>>(table.floats(), rows.floats(),
                                                             ids.ints(), tokens, width, scale);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
