// The addresses decide which small matrix goes into which register. Whether to transpose depends on
// the way that k runs in the tile.
#include "common/context.hpp"
#include "common/gpu/ptx.cuh"

namespace pop::exercise {

using namespace fast;

using Tile = bf16[16][16 + 8];  // the padding spreads eight rows over all banks

// The four registers of mma's a, from tile[k][m].
__device__ void load_a(uint32_t (&to)[4], const Tile& tile, int lane) {
  const int quarter = lane / 8;  // m grows with its low bit, and k with its high bit
  const int row = lane % 8 + 8 * (quarter / 2), column = 8 * (quarter % 2);
  load_matrices_transposed(to, &tile[row][column]);
}

// From tile[n][k]: the two registers of mma's b for n = 0 to 7, and then the two for n = 8 to 15.
__device__ void load_b(uint32_t (&to)[4], const Tile& tile, int lane) {
  const int quarter = lane / 8;  // k grows with its low bit, and n with its high bit
  const int row = lane % 8 + 8 * (quarter / 2), column = 8 * (quarter % 2);
  load_matrices(to, &tile[row][column]);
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
