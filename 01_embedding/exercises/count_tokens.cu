// 01-count-tokens: A queue at every letter
//
// A histogram:  counts[token] = the number of i with ids[i] == token
//
// The result is right. But with a vocabulary of 65 characters, every thread of the GPU queues at
// the same few addresses. The vocabulary has at most 1,024 tokens.
//
// TODO: make most of the atomics in shared memory. The budget is little more than the sectors of
// `ids`.
// Read: docs/01_embedding/histograms.md#private-bins
// Needs: sm_75, which the emulator imitates
#include "common/buffer.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::exercise {

constexpr int threads = 256, largest_vocabulary = 1024;

__global__ void count_tokens_kernel(int* counts,     // [vocabulary]
                                    const int* ids,  // [n]
                                    int64_t n, int vocabulary) {
  const int64_t i = blockIdx.x * int64_t{threads} + threadIdx.x;
  if (i < n) atomicAdd(&counts[ids[i]], 1);
}

void count_tokens(Context&, Tensor counts, Tensor ids) {
  const int64_t n = ids.count();
  expect(counts.count() <= largest_vocabulary, "the vocabulary is too large");
  zero(counts);
  const unsigned blocks = blocks_for(n, threads);
  count_tokens_kernel<<<blocks, threads>>>(counts.ints(), ids.ints(), n, counts.count());
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
