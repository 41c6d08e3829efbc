// 03-long-scan: Where each document starts
//
// To pack documents end to end, we need an exclusive scan of their lengths:
//
//   starts[0] = 0     starts[i] = lengths[0] + ... + lengths[i - 1]
//
// The kernel below does that within each block. Make it right for any number of documents, on the
// GPU, in a few launches and with at most four loads for each.
//
// Read: docs/03_training_loop/shuffles-and-scans.md#a-scan-of-any-length
// Needs: sm_75, which the emulator imitates
#include "common/buffer.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::exercise {

constexpr int threads = 32;

// Each block scans its own lengths, as if it were the first, and notes their sum.
__global__ void scan_blocks_kernel(int* starts,         // [n]
                                   int* totals,         // [blocks]
                                   const int* lengths,  // [n]
                                   int64_t n) {
  const int64_t i = blockIdx.x * int64_t{threads} + threadIdx.x;
  const int length = i < n ? lengths[i] : 0;
  int end = length;
  for (unsigned distance = 1; distance < threads; distance *= 2) {
    const int below = __shfl_up_sync(all_lanes, end, distance);
    if (threadIdx.x >= distance) end += below;
  }
  if (i < n) starts[i] = end - length;
  if (threadIdx.x == threads - 1) totals[blockIdx.x] = end;
}

// TODO: write a kernel that adds to each block's results what came before that block.

void document_starts(Context& context, Tensor starts, Tensor lengths) {
  const int64_t n = lengths.count();
  const unsigned blocks = blocks_for(n, threads);
  const Scratch totals(context, {blocks}, Type::i32);  // memory on the GPU, until we return
  scan_blocks_kernel<<<blocks, threads>>>(starts.ints(), totals.ints(), lengths.ints(), n);
  CUDA_CHECK_LAUNCH();
  // TODO: work out what came before each block, and launch your kernel.
}

}  // namespace pop::exercise
