// 03-scan-in-place: Totals that come out too large
//
// Where does each sentence of a text end?
//
//   ends[text, i] = lengths[text, 0] + ... + lengths[text, i]
//
// A block scans one text of at most 128 sentences, in shared memory. With up to 32 sentences it has
// never been seen to fail. With more, some totals are too large, and not the same ones in every
// run.
//
// TODO: find the bug and fix it.
// Read: docs/03_training_loop/shuffles-and-scans.md#a-scan-in-a-block
// Needs: sm_75, which the emulator imitates
#include "common/context.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::exercise {

constexpr int threads = 128;

__global__ void sentence_ends_kernel(int* ends,           // [texts, n]
                                     const int* lengths,  // [texts, n]
                                     int n) {
  __shared__ int sums[threads];
  const int i = threadIdx.x;
  const int64_t at = blockIdx.x * int64_t{n} + i;
  sums[i] = i < n ? lengths[at] : 0;
  __syncthreads();

  for (int distance = 1; distance < n; distance *= 2) {
    if (i >= distance) sums[i] += sums[i - distance];
    __syncthreads();
  }
  if (i < n) ends[at] = sums[i];
}

void sentence_ends(Context&, Tensor ends, Tensor lengths) {
  sentence_ends_kernel<<<lengths.size(0), threads>>>(ends.ints(), lengths.ints(), lengths.size(1));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
