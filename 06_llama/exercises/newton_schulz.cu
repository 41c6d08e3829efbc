// 06-newton-schulz: Muon in one launch
//
// The chapter's orthogonalise() launches a kernel for each matmul. A small matrix fits into shared
// memory, where one block can do it all:
//
//   X = G / (sqrt(the sum of G's squares) + muon_epsilon)
//   five times:  A = X Xᵀ
//                B = muon_a I + muon_b A + muon_c A A
//                X = B X
//
// Each matrix has at most 16 rows and 16 columns, and gets a block with a thread for each place of
// a 16 x 16 tile. Fill the rest of the tile with zeros: they stay zeros, and change nothing.
// block_sum(value) returns the sum over the block to all its threads, which must all call it.
//
// Read: docs/06_llama/6-muon.md#orthogonalising-with-matmuls
#include "06_llama/muon/muon.hpp"
#include "common/gpu/cuda.cuh"
#include "common/gpu/warp.cuh"

namespace pop::exercise {

constexpr int tile = 16;

__global__ void newton_schulz_kernel(float* out,              // [matrices, rows, columns]
                                     const float* gradients,  // [matrices, rows, columns]
                                     int rows, int columns) {
  __shared__ float x[tile][tile], a[tile][tile], b[tile][tile];
  const int row = threadIdx.x / tile, column = threadIdx.x % tile;
  const bool inside = row < rows && column < columns;
  const int64_t at = (blockIdx.x * int64_t{rows} + row) * columns + column;

  // TODO: put this thread's element of X into x.
  // TODO: take newton_schulz_steps steps. Ask of each line what it must wait for.
  // TODO: write out[at].
}

void orthogonalise_each(Context&, Tensor out, Tensor gradients) {
  newton_schulz_kernel<<<out.size(0), tile * tile>>>(out.floats(), gradients.floats(), out.size(1),
                                                     out.size(2));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
