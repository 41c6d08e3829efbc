// 01-lookup: Look up the words
//
// Replace each token's id by its row of the table:
//
//   out[token, i] = table[ids[token], i]
//
// The comma is maths, and not C++: element [row, i] of an array is at row * width + i.
//
// The launch gives each token one warp: threadIdx.y says which of the block's tokens it is, and
// threadIdx.x runs from 0 to 31. A row may be shorter or longer than that.
//
// The chapter prints this kernel, so write it from the CPU's loop before you look. Its variation,
// 01-average, is printed nowhere.
//
// Read: docs/01_embedding/2-lookup.md#words-as-places
#include "01_embedding/embedding.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::gpu {

__global__ void lookup_kernel(float* out,          // [tokens, width]
                              const float* table,  // [vocabulary, width]
                              const int* ids,      // [tokens]
                              int64_t tokens, int64_t width) {
  // TODO: work out this warp's token, and return if there is none.
  // TODO: copy the token's row, with the warp's threads taking turns along it.
}

void lookup_in_blocks_of(int threads, Tensor out, Tensor table, Tensor ids) {
  const int64_t tokens = out.size(0), width = out.size(1);
  const dim3 block(32, threads / 32);
  lookup_kernel<<<blocks_for(tokens, block.y), block>>>(out.floats(), table.floats(), ids.ints(),
                                                        tokens, width);
  CUDA_CHECK_LAUNCH();
}

void lookup(Context&, Tensor out, Tensor table, Tensor ids) {
  lookup_in_blocks_of(256, out, table, ids);
}

}  // namespace pop::gpu
