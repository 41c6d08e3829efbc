#include "02_lstm_cell/matmul.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::gpu {
namespace {

// [region kernel]
constexpr int tile = 16;

// One block per tile of out, one thread per element. The block walks along k a tile at a time.
// Each thread fetches one element of a and one of b into shared memory, where 16 threads use it.
__global__ void matmul_tiled_kernel(Matrix out,  // [m, n]
                                    Matrix a,    // [m, k]
                                    Matrix b,    // [k, n]
                                    Matrix plus) {
  __shared__ float a_tile[tile][tile];
  __shared__ float b_tile[tile][tile];
  const int x = threadIdx.x, y = threadIdx.y;
  const int64_t row = blockIdx.y * int64_t{tile} + y;
  const int64_t column = blockIdx.x * int64_t{tile} + x;
  const bool inside = out.has(row, column);  // the other threads stay: they fetch for the block

  float sum = 0;
  for (int64_t first = 0; first < a.columns; first += tile) {
    a_tile[y][x] = a.has(row, first + x) ? a(row, first + x) : 0.0f;
    b_tile[y][x] = b.has(first + y, column) ? b(first + y, column) : 0.0f;
    __syncthreads();  // nobody reads the tiles until they are whole

    if (inside) {
      for (int i = 0; i < tile; ++i) sum += a_tile[y][i] * b_tile[i][x];
    }
    __syncthreads();  // nobody overwrites them until all have read them
  }
  if (inside) out(row, column) = plus.data ? sum + plus(row, column) : sum;
}
// [endregion]

}  // namespace

void matmul_tiled(Context&, Tensor out, Tensor a, Tensor b, Tensor plus) {
  const dim3 block(tile, tile);
  const dim3 grid(blocks_for(out.size(1), tile), blocks_for(out.size(0), tile));
  matmul_tiled_kernel<<<grid, block>>>(as_matrix(out), as_matrix(a), as_matrix(b), as_matrix(plus));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
