// Chunk c of row r lies at place c ^ r % 8. A row still fills all banks, and so does a column of
// eight.
#include "02_lstm_cell/matmul.hpp"
#include "common/context.hpp"
#include "common/gpu/ptx.cuh"

namespace pop::exercise {

using namespace fast;

constexpr int side = 64, threads = 128;

// 64 rows of 64 numbers. A chunk is eight numbers, or 16 bytes.
struct Tile {
  uint4 chunks[side][8];

  __device__ uint4& at(int row, int chunk) { return chunks[row][chunk ^ (row % 8)]; }
};
static_assert(sizeof(Tile) == side * side * sizeof(bf16), "no padding");

__device__ void fetch(Tile& tile, MatrixOf<bf16> from, int top, int first) {
#pragma unroll
  for (int done = 0; done < side; done += threads / 8) {
    const int row = done + threadIdx.x / 8, chunk = threadIdx.x % 8;
    uint4 eight = {};
    if (from.has(top + row, first + 8 * chunk))
      eight = *from.at<uint4>(top + row, first + 8 * chunk);
    tile.at(row, chunk) = eight;
  }
}

// A block makes 64 × 64 elements of out, and each of its warps 16 rows of those.
__global__ void swizzled_matmul_kernel(Matrix out, MatrixOf<bf16> a, MatrixOf<bf16> b) {
  __shared__ Tile a_tile, b_tile;
  const int top = blockIdx.y * side, left = blockIdx.x * side;
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;

  float sums[side / 8][4] = {};
  for (int first = 0; first < a.columns; first += side) {
    fetch(a_tile, a, top, first);
    fetch(b_tile, b, left, first);
    __syncthreads();
#pragma unroll
    for (int step = 0; step < side / 16; ++step) {
      const int row = lane % 16, chunk = 2 * step + lane / 16;
      uint32_t from_a[4], from_b[4];
      load_matrices(from_a, &a_tile.at(16 * warp + row, chunk));
#pragma unroll
      for (int j = 0; j < side / 16; ++j) {
        load_matrices(from_b, &b_tile.at(16 * j + row, chunk));
        mma_16x8x16(sums[2 * j], from_a, from_b[0], from_b[2]);
        mma_16x8x16(sums[2 * j + 1], from_a, from_b[1], from_b[3]);
      }
    }
    __syncthreads();
  }

#pragma unroll
  for (int j = 0; j < side / 8; ++j) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const int row = top + 16 * warp + lane / 4 + 8 * (i / 2);
      const int column = left + 8 * j + 2 * (lane % 4) + i % 2;
      if (out.has(row, column)) out(row, column) = sums[j][i];
    }
  }
}

void swizzled_matmul(Context&, Tensor out, Tensor a, Tensor b) {
  const dim3 grid(blocks_for(out.size(1), side), blocks_for(out.size(0), side));
  swizzled_matmul_kernel<<<grid, threads>>>(as_matrix(out), as_matrix<bf16>(a), as_matrix<bf16>(b));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
