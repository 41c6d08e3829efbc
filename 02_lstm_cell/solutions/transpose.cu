// With rows of 33 floats, each row starts one bank further on, so a column lies in all 32.
#include "02_lstm_cell/matmul.hpp"
#include "common/context.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::exercise {

constexpr int side = 32;

// A block of 32 × 8 threads moves one tile, eight rows at a time.
__global__ void transpose_kernel(Matrix out, Matrix in) {
  __shared__ float tile[side][side + 1];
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
