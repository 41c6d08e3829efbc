// 01-dirty-bins: Pairs that never occurred
//
// Count which letter follows which:  counts[a, b] = the number of i with ids[i] == a, ids[i + 1] ==
// b
//
// With an alphabet of 16 letters, a few pairs go missing now and then. With 27, it also claims that
// "zq" occurs a billion times. There are two bugs.
//
// TODO: find both and fix them.
// Read: docs/01_embedding/histograms.md#the-three-phases
// Needs: sm_75, which the emulator imitates
#include "common/buffer.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::exercise {

constexpr int threads = 256, most_letters = 32;

__global__ void count_pairs_kernel(int* counts,     // [letters, letters]
                                   const int* ids,  // [n]
                                   int64_t n, int letters) {
  __shared__ int bins[most_letters * most_letters];
  const int pairs = letters * letters;
  bins[threadIdx.x] = 0;
  __syncthreads();

  const int64_t stride = gridDim.x * int64_t{threads};
  for (int64_t i = blockIdx.x * int64_t{threads} + threadIdx.x; i + 1 < n; i += stride) {
    atomicAdd(&bins[ids[i] * letters + ids[i + 1]], 1);
  }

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
