// 02-descriptor: Tell wgmma where the tile lies
//
// out[p] = a[p] * transpose(b[p]), where a[p] is 64 × 32 and b[p] is 8 × 32.
//
// A warpgroup does that in two wgmma, one for each 16 of k. The tiles are in shared memory already,
// as core matrices, with no swizzle. All that is missing is their descriptors.
//
// Read: docs/02_lstm_cell/hopper.md#descriptors
// Needs: sm_90a, which the emulator imitates
#include "common/context.hpp"
#include "common/gpu/hopper.cuh"

namespace pop::exercise {

using namespace fast;

constexpr int depth = 32;

// A uint4 is eight numbers of one row, and eight of those are a core matrix. So the numbers from
// (row, k) on are cores[row / 8][k / 8][row % 8].
template <int rows>
struct alignas(128) Tile {
  uint4 cores[rows / 8][depth / 8][8];
};

// The descriptor of the columns k to k + 15, in all rows of the tile.
template <int rows>
__device__ uint64_t describe(const Tile<rows>& tile, int k) {
  // TODO: this gives the start of the tile, and nothing else.
  return (shared_address(&tile) & 0x3ffff) / 16;
}

template <int rows>
__device__ void fill(Tile<rows>& tile, const bf16* matrices) {
  const uint4* from = reinterpret_cast<const uint4*>(matrices + blockIdx.x * int64_t{rows * depth});
  for (int i = threadIdx.x; i < rows * depth / 8; i += warpgroup_threads) {
    const int row = i / (depth / 8), chunk = i % (depth / 8);
    tile.cores[row / 8][chunk][row % 8] = from[i];
  }
}

// Starts sums[64, 8] += a[64, 16] * transpose(b[8, 16]).
__device__ __forceinline__ void wgmma_64x8x16(float (&sums)[4], uint64_t a, uint64_t b) {
  asm volatile(
      "wgmma.mma_async.sync.aligned.m64n8k16.f32.bf16.bf16 {%0, %1, %2, %3}, %4, %5, 1, 1, 1, 0, 0;"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "l"(a), "l"(b));
}

// A block is one warpgroup, and takes one pair of matrices.
__global__ void described_matmuls_kernel(float* out, const bf16* a, const bf16* b) {
  __shared__ Tile<64> a_tile;
  __shared__ Tile<8> b_tile;
  fill(a_tile, a);
  fill(b_tile, b);
  fence_shared_for_async();
  __syncthreads();

  float sums[4] = {};
  pin_registers(sums);
  wgmma_begin();
#pragma unroll
  for (int k = 0; k < depth; k += 16) wgmma_64x8x16(sums, describe(a_tile, k), describe(b_tile, k));
  wgmma_commit();
  wgmma_wait<0>();
  pin_registers(sums);

  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const int64_t row = 64 * int64_t{blockIdx.x} + 16 * warp + lane / 4 + 8 * (i / 2);
    out[8 * row + 2 * (lane % 4) + i % 2] = sums[i];
  }
}

void described_matmuls(Context&, Tensor out, Tensor a, Tensor b) {
  described_matmuls_kernel<<<out.size(0), warpgroup_threads>>>(out.floats(), a.as<bf16>(),
                                                               b.as<bf16>());
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
