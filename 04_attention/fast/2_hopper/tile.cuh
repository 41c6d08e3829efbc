// A tile of 64 positions of one head in shared memory: how it gets there, and the two matmuls
// that a warpgroup takes with it. Each of the four warps holds a fragment of the left factor and of
// the result. A left factor in registers costs no bandwidth of shared memory.
#pragma once

#include "04_attention/fast/fragments/problem.cuh"
#include "common/gpu/hopper.cuh"

namespace pop::fast::flash {

constexpr int tile_rows = 64;

// A row is eight chunks of 16 bytes, swizzled: chunk c of row r lies at place c ^ r % 8.
struct alignas(1024) SwizzledTile {
  uint4 chunks[tile_rows][8];
};

// Positions from `length` on, and the columns that a smaller head lacks, will arrive as zeros.
inline CUtensorMap tile_map(const Tensor& x, int length) {
  return tensor_map(x.slice(1, 0, length), {1, tile_rows, 1, 64});
}

__device__ inline void load_tile(SwizzledTile& tile, const CUtensorMap& map, const Head& head,
                                 int first_row, Barrier& barrier) {
  asm volatile(
      "cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes "
      "[%0], [%1, {%2, %3, %4, %5}], [%6];" ::"r"(shared_address(&tile)),
      "l"(&map), "r"(0), "r"(head.head), "r"(first_row), "r"(head.sequence), "r"(barrier.address())
      : "memory");
}

// This warp's 16 rows.
__device__ inline Operand<64> own_fragment(const SwizzledTile& tile) {
  const int row = threadIdx.x / 32 % 4 * fragment_rows + lane() % 16;
  Operand<64> fragment;
#pragma unroll
  for (int block = 0; block < 8; block += 2) {
    uint32_t four[4];
    load_matrices(four, &tile.chunks[row][(block + lane() / 16) ^ row % 8]);
#pragma unroll
    for (int i = 0; i < 4; ++i) fragment.pair[block + i / 2][i % 2] = four[i];
  }
  return fragment;
}

// The compiler takes a matmul to be over when its instruction is. Pinning a fragment keeps the code
// that touches it on this side of a neighbouring wgmma_begin() or wgmma_wait().
__device__ inline void pin(Fragment<64>& fragment) {
  each_pair<64>([&](int block, int half) {
    asm volatile("" : "+f"(fragment.pair[block][half].x), "+f"(fragment.pair[block][half].y));
  });
}
__device__ inline void pin(Operand<64>& operand) {
  each_pair<64>([&](int block, int half) { asm volatile("" : "+r"(operand.pair[block][half])); });
}

#define BLOCK(i) \
  "+f"(sum.pair[i][0].x), "+f"(sum.pair[i][0].y), "+f"(sum.pair[i][1].x), "+f"(sum.pair[i][1].y)

// sum (+)= columns k to k + 15 of a, times the 16 × 64 matrix that `b` describes.
template <bool k_runs_down>
__device__ __forceinline__ void wgmma_64x64x16(Fragment<64>& sum, const Operand<64>& a, int k,
                                               uint64_t b, bool add) {
  asm volatile(
      "{ .reg .pred add;\n"
      "setp.ne.b32 add, %37, 0;\n"
      "wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16 "
      "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16,"
      " %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31},"
      " {%32, %33, %34, %35}, %36, add, 1, 1, %38; }"
      : BLOCK(0), BLOCK(1), BLOCK(2), BLOCK(3), BLOCK(4), BLOCK(5), BLOCK(6), BLOCK(7)
      : "r"(a.pair[k / 8][0]), "r"(a.pair[k / 8][1]), "r"(a.pair[k / 8 + 1][0]),
        "r"(a.pair[k / 8 + 1][1]), "l"(b), "r"(int{add}), "n"(int{k_runs_down}));
}

#undef BLOCK

// Starts product = a · tileᵀ, as in q · kᵀ. Descriptors count in chunks.
__device__ inline void start_times_transposed(Fragment<64>& product, const Operand<64>& a,
                                              const SwizzledTile& tile) {
  const uint64_t b = describe_operand(&tile);
  wgmma_begin();
#pragma unroll
  for (int k = 0; k < 64; k += 16) wgmma_64x64x16<false>(product, a, k, b + k / 8, k > 0);
  wgmma_commit();
}

// Starts sum += a · tile, as in p · v.
__device__ inline void start_add_matmul(Fragment<64>& sum, Operand<64>& a,
                                        const SwizzledTile& tile) {
  const uint64_t b = describe_operand(&tile);
  pin(a);
  wgmma_begin();
#pragma unroll
  for (int k = 0; k < 64; k += 16) wgmma_64x64x16<true>(sum, a, k, b + k * 8, true);
  wgmma_commit();
}

// Waits for all matmuls but the newest `pending`. The fragments are those that are then finished.
template <int pending, class... Fragments>
__device__ __forceinline__ void wait_for(Fragments&... finished) {
  wgmma_wait<pending>();
  (pin(finished), ...);
}

}  // namespace pop::fast::flash
