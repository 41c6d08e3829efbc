// 02-transpose: Thirty-two threads, one bank
//
// Swap rows and columns:
//
//   out[column, row] = in[row, column]
//
// A transpose by way of shared memory, so that both its reads and its writes of global memory are
// coalesced. But a warp now reads a column of the tile, and that takes 32 turns.
//
// TODO: get rid of every bank conflict, without touching more sectors.
// Read: docs/02_lstm_cell/5-tiling.md#banks
#include "02_lstm_cell/matmul.hpp"
#include "common/context.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::exercise {

constexpr int side = 32;

// A block of 32 × 8 threads moves one tile, eight rows at a time.
__global__ void transpose_kernel(Matrix out, Matrix in) {
  __shared__ float tile[side][side];
  const int64_t top = blockIdx.y * int64_t{side}, left = blockIdx.x * int64_t{side};
  const int x = threadIdx.x;

  for (int y = threadIdx.y; y < side; y += blockDim.y) {
    if (in.has(top + y, left + x)) tile[y][x] = in(top + y, left + x);
  }
  __syncthreads();
  for (int y = threadIdx.y; y < side; y += blockDim.y) {
    if (out.has(left + y, top + x)) out(left + y, top + x) = tile[x][y];
  }
}

void transpose(Context&, Tensor out, Tensor in) {
  const dim3 grid(blocks_for(in.size(1), side), blocks_for(in.size(0), side));
  transpose_kernel<<<grid, dim3(side, 8)>>>(as_matrix(out), as_matrix(in));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
