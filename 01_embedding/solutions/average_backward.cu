// Each of a sentence's words moves the average by 1 / words, so each gets that share of the
// gradient. Sentences have words in common, and so the additions are atomic.
#include "common/context.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::exercise {

__global__ void average_backward_kernel(float* d_table,      // [vocabulary, width]
                                        const float* d_out,  // [sentences, width]
                                        const int* ids,      // [sentences, length]
                                        int64_t sentences, int64_t length, int64_t width) {
  const int64_t sentence = int64_t{blockIdx.x} * blockDim.y + threadIdx.y;
  if (sentence >= sentences) return;

  int words = 0;
  for (int64_t place = 0; place < length; ++place) words += ids[sentence * length + place] >= 0;

  for (int64_t place = 0; place < length; ++place) {
    const int id = ids[sentence * length + place];
    if (id < 0) continue;
    for (int64_t i = threadIdx.x; i < width; i += 32) {
      const float share = d_out[sentence * width + i] / words;
      atomicAdd(&d_table[id * width + i], share);
    }
  }
}

void average_backward(Context&, Tensor d_table, Tensor d_out, Tensor ids) {
  const dim3 block(32, 8);
  average_backward_kernel<<<blocks_for(ids.size(0), block.y), block>>>(
      d_table.floats(), d_out.floats(), ids.ints(), ids.size(0), ids.size(1), d_table.size(1));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
