// PTX instructions that CUDA C++ has no words for, each under a name. Asynchronous copies and
// matmuls in bf16 came with sm_80: for an older GPU they compile, but must not be launched.
#pragma once

#include "common/gpu/packed.cuh"

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
#define SM80_ASM(...) __trap()
#else
#define SM80_ASM(...) asm volatile(__VA_ARGS__)
#endif

namespace pop::fast {

constexpr float log2_e = 1.44269504f;  // e^x = 2^(x log2_e)

// One instruction, where exp2f() takes more for the sake of results below 2^-126. Here those are 0.
__device__ inline float fast_exp2(float x) {
  float y;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(x));
  return y;
}

// Brings a line of 128 bytes into the L2 cache. Nobody waits for it.
__device__ inline void prefetch_to_l2(const void* global) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(global));
}

// PTX addresses shared memory by an offset of 32 bits.
__device__ inline uint32_t shared_address(const void* pointer) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

// [region async]
// Starts to copy 16 bytes from global to shared memory, past the registers. If `inside` is false,
// nothing is read and zeros arrive.
__device__ inline void copy_async(void* shared, const void* global, bool inside = true) {
  SM80_ASM("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(shared)),
           "l"(global), "r"(inside ? 16 : 0)
           : "memory");
}

// Closes a group of this thread's copies.
__device__ inline void commit_copies() { SM80_ASM("cp.async.commit_group;" ::: "memory"); }

// Waits until at most the newest `pending` of this thread's groups are still under way.
template <int pending>
__device__ inline void wait_for_copies() {
  SM80_ASM("cp.async.wait_group %0;" ::"n"(pending) : "memory");
}
// [endregion]

// A warp loads four 8 × 8 matrices of 16-bit numbers. Lanes 8i to 8i + 7 each point at a row of
// matrix i. Lane l receives in to[i] the columns 2 (l % 4) and 2 (l % 4) + 1 of row l / 4.
__device__ inline void load_matrices(uint32_t (&to)[4], const void* shared_row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
               : "r"(shared_address(shared_row))
               : "memory");
}

// The same, but each of the four arrives transposed.
__device__ inline void load_matrices_transposed(uint32_t (&to)[4], const void* shared_row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
               : "r"(shared_address(shared_row))
               : "memory");
}

// [region mma]
// A warp computes sums[16, 8] += a[16, 16] · b[16, 8]. With r = lane / 4 and c = 2 (lane % 4), a
// lane holds the pairs that start at
//   a     (r, c)  (r + 8, c)  (r, c + 8)  (r + 8, c + 8)   along a row
//   b     (c, r)  (c + 8, r)                               down a column
//   sums  (r, c)  (r + 8, c)                               along a row
__device__ inline void mma_16x8x16(float (&sums)[4], const uint32_t (&a)[4], uint32_t b0,
                                   uint32_t b1) {
  SM80_ASM(
      "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}
// [endregion]

// [region mma75]
// The largest that sm_75 has, in f16: sums[16, 8] += a[16, 8] · b[8, 8]. The lanes hold what they
// hold of the first half of a and b above.
__device__ inline void mma_16x8x8(float (&sums)[4], uint32_t a0, uint32_t a1, uint32_t b) {
  asm volatile(
      "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 "
      "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a0), "r"(a1), "r"(b));
}
// [endregion]

}  // namespace pop::fast
