// 02-ldmatrix: Both factors lie the other way
//
// A backward pass multiplies by transposed matrices, and nobody copies them first. Here a warp has
// two tiles of 16 × 16 in shared memory, and both are stored transposed:
//
//   out[m, n] = a_tile[0][m] * b_tile[n][0] + ... + a_tile[15][m] * b_tile[n][15]
//
// Fill the fragments of each factor with one ldmatrix: load_matrices or load_matrices_transposed,
// of common/gpu/ptx.cuh.
//
// Read: docs/02_lstm_cell/fragments.md#ldmatrix
// Needs: sm_80, which the emulator imitates
#include "common/context.hpp"
#include "common/gpu/ptx.cuh"

namespace pop::exercise {

using namespace fast;

using Tile = bf16[16][16 + 8];  // the padding spreads eight rows over all banks

// The four registers of mma's a, from tile[k][m].
__device__ void load_a(uint32_t (&to)[4], const Tile& tile, int lane) {
  // TODO
}

// From tile[n][k]: the two registers of mma's b for n = 0 to 7, and then the two for n = 8 to 15.
__device__ void load_b(uint32_t (&to)[4], const Tile& tile, int lane) {
  // TODO
}

// A block is one warp, and takes one pair of tiles.
__global__ void transposed_factors_kernel(float* out, const bf16* a, const bf16* b) {
  __shared__ __align__(16) Tile a_tile;
  __shared__ __align__(16) Tile b_tile;
  const int lane = threadIdx.x;
  const int64_t start = 256 * int64_t{blockIdx.x};
  for (int i = lane; i < 256; i += 32) {
    a_tile[i / 16][i % 16] = a[start + i];
    b_tile[i / 16][i % 16] = b[start + i];
  }
  __syncwarp();

  uint32_t from_a[4] = {}, from_b[4] = {};
  load_a(from_a, a_tile, lane);
  load_b(from_b, b_tile, lane);
  for (int half = 0; half < 2; ++half) {
    float sums[4] = {};
    mma_16x8x16(sums, from_a, from_b[2 * half], from_b[2 * half + 1]);
    for (int i = 0; i < 4; ++i) {
      const int m = lane / 4 + 8 * (i / 2), n = 8 * half + 2 * (lane % 4) + i % 2;
      out[start + 16 * m + n] = sums[i];
    }
  }
}

void transposed_factors(Context&, Tensor out, Tensor a, Tensor b) {
  transposed_factors_kernel<<<out.size(0), 32>>>(out.floats(), a.as<bf16>(), b.as<bf16>());
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
