// Rung 1: register tiles. In the tiled kernel every multiply-add still reads shared memory twice.
// Here a thread makes 8 × 8 elements of out, so 16 reads feed 64 multiply-adds.
#include "02_lstm_cell/matmul.hpp"
#include "02_lstm_cell/versions.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::fast {
namespace {

constexpr int side = 16, own = 8;  // 16 × 16 threads, each with 8 × 8 sums
constexpr int threads = side * side, tile = side * own, depth = 32;

// [region fetch]
// Copies [depth, tile] elements from (first, left) on. Neighbouring threads take neighbours in
// global memory, which for a transposed view means a column of the tile. Rows of 128 floats would
// put that whole column into one bank. With one more, each row starts a bank further on.
using Tile = float[depth][tile + 1];

__device__ void fetch(Tile& to, Matrix from, int64_t first, int64_t left) {
  const bool by_rows = from.column_stride == 1;
#pragma unroll 8
  for (int element = threadIdx.x; element < depth * tile; element += threads) {
    const int k = by_rows ? element / tile : element % depth;
    const int j = by_rows ? element % tile : element / depth;
    to[k][j] = from.has(first + k, left + j) ? from(first + k, left + j) : 0.0f;
  }
}
// [endregion]

// [region kernel]
// Thread (y, x) has the rows y, y + 16, ... and the columns x, x + 16, ... of the block's tile.
__global__ void __launch_bounds__(threads, 2)
    matmul_registers_kernel(Matrix out, Matrix a, Matrix b, Matrix plus) {
  __shared__ Tile a_tile, b_tile;
  const int x = threadIdx.x % side, y = threadIdx.x / side;
  const int64_t top = blockIdx.y * int64_t{tile}, left = blockIdx.x * int64_t{tile};

  float sums[own][own] = {};
  for (int64_t first = 0; first < a.columns; first += depth) {
    fetch(a_tile, a.transposed(), first, top);
    fetch(b_tile, b, first, left);
    __syncthreads();
#pragma unroll 8
    for (int k = 0; k < depth; ++k) {
      float from_a[own], from_b[own];
      for (int i = 0; i < own; ++i) from_a[i] = a_tile[k][y + side * i];
      for (int j = 0; j < own; ++j) from_b[j] = b_tile[k][x + side * j];
      for (int i = 0; i < own; ++i) {
        for (int j = 0; j < own; ++j) sums[i][j] += from_a[i] * from_b[j];
      }
    }
    __syncthreads();
  }
  // [endregion]

#pragma unroll
  for (int i = 0; i < own; ++i) {
#pragma unroll
    for (int j = 0; j < own; ++j) {
      const int64_t row = top + y + side * i, column = left + x + side * j;
      if (!out.has(row, column)) continue;
      out(row, column) = plus.data ? sums[i][j] + plus(row, column) : sums[i][j];
    }
  }
}

}  // namespace

void matmul_registers(Context&, Tensor out, Tensor a, Tensor b, Tensor plus) {
  const dim3 grid(blocks_for(out.size(1), tile), blocks_for(out.size(0), tile));
  matmul_registers_kernel<<<grid, threads>>>(as_matrix(out), as_matrix(a), as_matrix(b),
                                             as_matrix(plus));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::fast
