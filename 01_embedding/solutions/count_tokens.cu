// Each block counts thousands of ids in private bins, and then makes one global atomic for each
// bin.
#include <algorithm>

#include "common/buffer.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::exercise {

constexpr int threads = 256, largest_vocabulary = 1024;

__global__ void count_tokens_kernel(int* counts,     // [vocabulary]
                                    const int* ids,  // [n]
                                    int64_t n, int vocabulary) {
  __shared__ int bins[largest_vocabulary];
  for (int bin = threadIdx.x; bin < vocabulary; bin += threads) bins[bin] = 0;
  __syncthreads();

  const int64_t stride = gridDim.x * int64_t{threads};
  for (int64_t i = blockIdx.x * int64_t{threads} + threadIdx.x; i < n; i += stride) {
    atomicAdd(&bins[ids[i]], 1);
  }
  __syncthreads();

  for (int bin = threadIdx.x; bin < vocabulary; bin += threads) atomicAdd(&counts[bin], bins[bin]);
}

void count_tokens(Context&, Tensor counts, Tensor ids) {
  const int64_t n = ids.count();
  expect(counts.count() <= largest_vocabulary, "the vocabulary is too large");
  zero(counts);
  const unsigned blocks = std::min(blocks_for(n, 8 * threads), 1024u);
  count_tokens_kernel<<<blocks, threads>>>(counts.ints(), ids.ints(), n, counts.count());
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
