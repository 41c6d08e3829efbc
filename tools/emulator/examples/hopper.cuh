// What the examples for Hopper share. The instructions are macros, so that a finding names the
// example's own line.
#pragma once

#include <cuda.h>

__device__ inline unsigned address_of(const void* shared) {
  return __cvta_generic_to_shared(shared);
}

// For wgmma: a tile whose rows have 128 bytes, swizzled.
__device__ inline uint64_t descriptor_of(const void* tile) {
  return (address_of(tile) & 0x3ffff) >> 4 | 1 << 16 | uint64_t{1024 >> 4} << 32 |
         uint64_t{1} << 62;
}

// For TMA: a matrix of halves, in boxes of `box_rows` × 64, swizzled.
inline CUtensorMap map_of(void* matrix, cuuint64_t rows, cuuint64_t columns, cuuint32_t box_rows) {
  const cuuint64_t sizes[] = {columns, rows}, strides[] = {2 * columns};
  const cuuint32_t box[] = {64, box_rows}, steps[] = {1, 1};
  CUtensorMap map = {};
  cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 2, matrix, sizes, strides, box,
                         steps, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
                         CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  return map;
}

#define COPY_ASYNC(to, from) \
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(address_of(to)), "l"(from))
#define PROXY_FENCE() asm volatile("fence.proxy.async;" ::: "memory")

#define MBARRIER_INIT(barrier, arrivals)                                                   \
  asm volatile(                                                                            \
      "mbarrier.init.shared.b64 [%0], %1; fence.proxy.async;" ::"r"(address_of(&barrier)), \
      "r"(arrivals)                                                                        \
      : "memory")
#define MBARRIER_ARRIVE(barrier) \
  asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(address_of(&barrier)) : "memory")
#define MBARRIER_EXPECT(barrier, bytes)                                                         \
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(address_of(&barrier)), \
               "r"(int(bytes))                                                                  \
               : "memory")
#define MBARRIER_WAIT(barrier, parity)                                                \
  asm volatile(                                                                       \
      "{ .reg .pred over; again: mbarrier.try_wait.parity.shared.b64 over, [%0], %1;" \
      "@!over bra again; }" ::"r"(address_of(&barrier)),                              \
      "r"(parity)                                                                     \
      : "memory")

#define BULK_LOAD(to, from, bytes, barrier)                                \
  asm volatile(                                                            \
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes " \
      "[%0], [%1], %2, [%3];" ::"r"(address_of(to)),                       \
      "l"(from), "r"(int(bytes)), "r"(address_of(&barrier))                \
      : "memory")
#define BULK_STORE(to, from, bytes)                                 \
  asm volatile(                                                     \
      "cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;" \
      "cp.async.bulk.commit_group;" ::"l"(to),                      \
      "r"(address_of(from)), "r"(int(bytes))                        \
      : "memory")
#define BULK_WAIT() asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory")
#define LOAD_BOX(to, map, row, column, barrier)                                      \
  asm volatile(                                                                      \
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes " \
      "[%0], [%1, {%2, %3}], [%4];" ::"r"(address_of(to)),                           \
      "l"(&map), "r"(column), "r"(row), "r"(address_of(&barrier))                    \
      : "memory")

// sums[64, 8] += a[64, 16] · b[8, 16]ᵀ, from two descriptors.
#define WGMMA(sums, a, b)                                          \
  asm volatile(                                                    \
      "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 "         \
      "{%0, %1, %2, %3}, %4, %5, 1, 1, 1, 0, 0;"                   \
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3]) \
      : "l"(a), "l"(b))
#define WGMMA_FENCE() asm volatile("wgmma.fence.sync.aligned;" ::: "memory")
#define WGMMA_COMMIT() asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory")
#define WGMMA_WAIT(pending) \
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(pending) : "memory")

// A tile of zeros for wgmma, filled by 128 threads.
struct alignas(1024) ZeroTile {
  uint4 chunks[4][128];

  __device__ void clear() {
    for (auto& quarter : chunks) quarter[threadIdx.x] = {};
    PROXY_FENCE();
    __syncthreads();
  }
};
