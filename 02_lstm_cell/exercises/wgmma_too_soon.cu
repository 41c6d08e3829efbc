// 02-wgmma-too-soon: The tensor cores are still reading
//
// A layer with eight outputs:  out[m, 8] = a[m, k] * transpose(b[8, k]). k is a multiple of 8.
//
// The descriptors and the layout are right. Yet now and then a result is off, and more often when k
// is large. There are two bugs.
//
// TODO: find both and fix them.
// Read: docs/02_lstm_cell/hopper.md#the-order-of-a-wgmma
// Needs: sm_90a, which the emulator imitates
#include "02_lstm_cell/matmul.hpp"
#include "common/context.hpp"
#include "common/gpu/hopper.cuh"

namespace pop::exercise {

using namespace fast;

constexpr int depth = 64;

struct Shared {
  uint4 a[64][8], b[8][8];  // rows of 128 bytes, swizzled
};

template <int rows>
__device__ void fill(uint4 (&tile)[rows][8], MatrixOf<bf16> from, int top, int first) {
  for (int i = threadIdx.x; i < rows * 8; i += warpgroup_threads) {
    const int row = i / 8, chunk = i % 8;
    uint4 eight = {};
    if (from.has(top + row, first + 8 * chunk))
      eight = *from.at<uint4>(top + row, first + 8 * chunk);
    tile[row][chunk ^ (row % 8)] = eight;
  }
}

// Starts sums[64, 8] += a[64, 16] * transpose(b[8, 16]).
__device__ __forceinline__ void wgmma_64x8x16(float (&sums)[4], uint64_t a, uint64_t b) {
  asm volatile(
      "wgmma.mma_async.sync.aligned.m64n8k16.f32.bf16.bf16 {%0, %1, %2, %3}, %4, %5, 1, 1, 1, 0, 0;"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "l"(a), "l"(b));
}

// A block is one warpgroup, and makes 64 rows of out.
__global__ void narrow_layer_kernel(Matrix out, MatrixOf<bf16> a, MatrixOf<bf16> b) {
  Shared& shared = aligned_shared<Shared>();
  const int top = blockIdx.x * 64;
  const uint64_t a_tile = describe_operand(shared.a), b_tile = describe_operand(shared.b);

  float sums[4] = {};
  pin_registers(sums);
  for (int first = 0; first < a.columns; first += depth) {
    fill(shared.a, a, top, first);
    fill(shared.b, b, 0, first);
    __syncthreads();

    wgmma_begin();
#pragma unroll
    for (int k = 0; k < depth; k += 16) wgmma_64x8x16(sums, a_tile + k / 8, b_tile + k / 8);
    wgmma_commit();
    wgmma_wait<1>();
    __syncthreads();
  }
  wgmma_wait<0>();
  pin_registers(sums);

  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const int row = top + 16 * warp + lane / 4 + 8 * (i / 2);
    if (row < out.rows) out(row, 2 * (lane % 4) + i % 2) = sums[i];
  }
}

void narrow_layer(Context&, Tensor out, Tensor a, Tensor b) {
  const int blocks = blocks_for(out.size(0), 64), bytes = shared_bytes_for<Shared>;
  narrow_layer_kernel<<<blocks, warpgroup_threads, bytes>>>(as_matrix(out), as_matrix<bf16>(a),
                                                            as_matrix<bf16>(b));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
