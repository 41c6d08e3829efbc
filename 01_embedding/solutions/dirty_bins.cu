// All bins must be cleared, however few threads there are. And the counting must be over, in every
// warp, before a bin is added to the total.
#include "common/buffer.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::exercise {

constexpr int threads = 256, most_letters = 32;

__global__ void count_pairs_kernel(int* counts,     // [letters, letters]
                                   const int* ids,  // [n]
                                   int64_t n, int letters) {
  __shared__ int bins[most_letters * most_letters];
  const int pairs = letters * letters;
  for (int bin = threadIdx.x; bin < pairs; bin += threads) bins[bin] = 0;
  __syncthreads();

  const int64_t stride = gridDim.x * int64_t{threads};
  for (int64_t i = blockIdx.x * int64_t{threads} + threadIdx.x; i + 1 < n; i += stride) {
    atomicAdd(&bins[ids[i] * letters + ids[i + 1]], 1);
  }
  __syncthreads();

  for (int bin = threadIdx.x; bin < pairs; bin += threads) atomicAdd(&counts[bin], bins[bin]);
}

void count_pairs(Context&, Tensor counts, Tensor ids) {
  const int64_t n = ids.count();
  expect(counts.size(0) <= most_letters, "the alphabet is too large");
  zero(counts);
  const unsigned blocks = blocks_for(n, 4 * threads);
  count_pairs_kernel<<<blocks, threads>>>(counts.ints(), ids.ints(), n, counts.size(0));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
