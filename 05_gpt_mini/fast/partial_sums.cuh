// A parameter's gradient is a sum down a column, to which every block has something to add.
// Atomics would add in another order every time. So each block writes a row of partial sums, and
// a second, small kernel adds those rows up in a fixed order.
#pragma once

#include <initializer_list>

#include "common/gpu/packed.cuh"

namespace pop::fast {

// Threads with the same threadIdx.x hold sums for the same columns. This adds them up, and writes
// the block's first `columns`. All threads must call it; there are at most `Threads` of them.
template <int Threads, int Size>
__device__ void store_block_sums(float* to, const float (&sums)[Size], int columns) {
  __shared__ float all[Threads * Size];  // [blockDim.y, blockDim.x * Size]
  const int thread = threadIdx.y * blockDim.x + threadIdx.x;
  __syncthreads();  // an earlier call may still be reading
#pragma unroll
  for (int i = 0; i < Size; ++i) all[thread * Size + i] = sums[i];
  __syncthreads();
  for (int column = thread; column < columns; column += blockDim.x * blockDim.y) {
    float sum = 0;
    for (unsigned y = 0; y < blockDim.y; ++y) sum += all[y * blockDim.x * Size + column];
    to[column] = sum;
  }
}

// totals[i][column] += the sum over the parts of partials[part][i][column]. There are one to three
// totals, and any may be left out.
void add_partial_sums(std::initializer_list<Tensor> totals, Tensor partials);

}  // namespace pop::fast
