// 02-tiled-product: Share the loads
//
// The same matmul as in 02-naive-product, and the one that the models really use. A block makes
// one tile of out, and walks along the sum a tile at a time. In each round, every thread fetches
// one element of a and one of b into shared memory, and then uses what the others fetched.
//
// No size need be a multiple of 16. The check counts your loads, so the naive kernel will not pass.
//
// The chapter prints this kernel, so write it from the CPU's loop before you look. Its variation,
// 02-register-tile, is printed nowhere.
//
// Read: docs/02_lstm_cell/5-tiling.md#tiling
//       docs/02_lstm_cell/4-matrix-product.md#how-a-matrix-lies-in-memory
#include "02_lstm_cell/matmul.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::gpu {

constexpr int tile = 16;

__global__ void matmul_tiled_kernel(Matrix out,  // [m, n]
                                    Matrix a,    // [m, k]
                                    Matrix b,    // [k, n]
                                    Matrix plus) {
  __shared__ float a_tile[tile][tile];
  __shared__ float b_tile[tile][tile];
  const int x = threadIdx.x, y = threadIdx.y;
  const int64_t row = blockIdx.y * int64_t{tile} + y;
  const int64_t column = blockIdx.x * int64_t{tile} + x;

  // TODO: for each pair of tiles along k: fetch, wait, multiply, wait.
  // TODO: add `plus` if plus.data is not null, and store the element if out has it.
}

void matmul_tiled(Context&, Tensor out, Tensor a, Tensor b, Tensor plus) {
  const dim3 block(tile, tile);
  const dim3 grid(blocks_for(out.size(1), tile), blocks_for(out.size(0), tile));
  matmul_tiled_kernel<<<grid, block>>>(as_matrix(out), as_matrix(a), as_matrix(b), as_matrix(plus));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
