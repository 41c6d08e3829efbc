// A row has four chunks, so only two bits may be flipped. Two rows share the 32 banks, so the
// pattern moves on with every second row.
#include "02_lstm_cell/matmul.hpp"
#include "common/context.hpp"
#include "common/gpu/ptx.cuh"

namespace pop::exercise {

using namespace fast;

constexpr int side = 32, chunks = 4;  // of 16 bytes, in a row of the tile

// Where a chunk of a row lies in the tile.
__device__ int place(int row, int chunk) { return chunks * row + (chunk ^ (row / 2 % 4)); }

// A block is one warp, and moves 32 × 32 elements.
__global__ void widen_transposed_kernel(Matrix out, MatrixOf<bf16> in) {
  __shared__ uint4 tile[side * chunks];
  const int top = blockIdx.y * side, left = blockIdx.x * side, lane = threadIdx.x;
  for (int i = lane; i < side * chunks; i += 32) {
    const int row = i / chunks, chunk = i % chunks;
    uint4 eight = {};
    if (in.has(top + row, left + 8 * chunk)) eight = *in.at<uint4>(top + row, left + 8 * chunk);
    tile[place(row, chunk)] = eight;
  }
  __syncwarp();

  for (int chunk = 0; chunk < chunks; ++chunk) {
    uint32_t pairs[4];
    load_matrices_transposed(pairs, &tile[place(lane, chunk)]);
    for (int i = 0; i < 4; ++i) {
      const int column = left + 8 * chunk + lane / 4, row = top + 8 * i + 2 * (lane % 4);
      const float2 pair = unpack_bf16(pairs[i]);
      if (out.has(column, row)) out(column, row) = pair.x;
      if (out.has(column, row + 1)) out(column, row + 1) = pair.y;
    }
  }
}

void widen_transposed(Context&, Tensor out, Tensor in) {
  const dim3 grid(blocks_for(in.size(1), side), blocks_for(in.size(0), side));
  widen_transposed_kernel<<<grid, 32>>>(as_matrix(out), as_matrix<bf16>(in));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
