// 01-average-backward: Back from a sentence to its words
//
// In 01-average, a sentence's vector was the average of its words' rows:
//
//   out[sentence, i] = the average of table[id, i] over the ids of that sentence
//
// Given d_out, work out what each row of the table gets, and add it to d_table. As before, an id
// of -1 does not count, and a sentence may have no word. The launch gives each sentence one warp.
//
// Read: docs/01_embedding/3-learning.md#backward-through-a-lookup
#include "common/context.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::exercise {

__global__ void average_backward_kernel(float* d_table,      // [vocabulary, width]
                                        const float* d_out,  // [sentences, width]
                                        const int* ids,      // [sentences, length]
                                        int64_t sentences, int64_t length, int64_t width) {
  // TODO: add each word's share of this sentence's gradient to its row.
}

void average_backward(Context&, Tensor d_table, Tensor d_out, Tensor ids) {
  const dim3 block(32, 8);
  average_backward_kernel<<<blocks_for(ids.size(0), block.y), block>>>(
      d_table.floats(), d_out.floats(), ids.ints(), ids.size(0), ids.size(1), d_table.size(1));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
