// Scan each block, scan the blocks' totals, and add each block's offset. The scan in the middle is
// the same problem, 32 times smaller.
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

__global__ void add_offsets_kernel(int* starts, const int* offsets, int64_t n) {
  const int64_t i = blockIdx.x * int64_t{threads} + threadIdx.x;
  if (i < n) starts[i] += offsets[blockIdx.x];
}

void document_starts(Context& context, Tensor starts, Tensor lengths) {
  const int64_t n = lengths.count();
  const unsigned blocks = blocks_for(n, threads);
  const Scratch totals(context, {blocks}, Type::i32);  // memory on the GPU, until we return
  scan_blocks_kernel<<<blocks, threads>>>(starts.ints(), totals.ints(), lengths.ints(), n);
  CUDA_CHECK_LAUNCH();
  if (blocks == 1) return;

  const Scratch offsets(context, {blocks}, Type::i32);
  document_starts(context, offsets, totals);
  add_offsets_kernel<<<blocks, threads>>>(starts.ints(), offsets.ints(), n);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
