// In a scan, the same element is read by one thread and written by another in each round. So a
// round needs a barrier between its reads and its writes, as well as one after them.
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
    const int below = i >= distance ? sums[i - distance] : 0;
    __syncthreads();  // all have read the old sums
    sums[i] += below;
    __syncthreads();
  }
  if (i < n) ends[at] = sums[i];
}

void sentence_ends(Context&, Tensor ends, Tensor lengths) {
  sentence_ends_kernel<<<lengths.size(0), threads>>>(ends.ints(), lengths.ints(), lengths.size(1));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
