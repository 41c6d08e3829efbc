// All that differs between the kernels' two types. bf16 is for sm_80 and later. f16 is for sm_75,
// as in a T4, and keeps to that one's instructions and shared memory on every GPU.
#pragma once

#include "common/gpu/ptx.cuh"

namespace pop::fast::flash {

template <class Element>
constexpr bool for_sm75 = std::is_same_v<Element, f16>;

// [region multiply]
// sums[16, 8] += a[16, 16] · b[16, 8]
template <class Element>
__device__ inline void multiply_add(float (&sums)[4], const uint32_t (&a)[4], uint32_t b0,
                                    uint32_t b1) {
  if constexpr (for_sm75<Element>) {
    mma_16x8x8(sums, a[0], a[1], b0);
    mma_16x8x8(sums, a[2], a[3], b1);
  } else {
    mma_16x8x16(sums, a, b0, b1);
  }
}
// [endregion]

// Up to `Count` copies of 16 bytes from global to shared memory, which a thread starts, and needs
// only later. If a piece is not `inside`, nothing is read and zeros arrive.
template <class Element, int Count>
struct Copies {
  __device__ void start(int, void* to, const void* from, bool inside) {
    copy_async(to, from, inside);
  }
  __device__ void commit() { commit_copies(); }
  __device__ void finish(int, void*) {}
  __device__ void wait() { wait_for_copies<0>(); }
};

// [region copies]
// Without cp.async, the pieces wait in registers. A load holds its thread up only when the result
// is first used, which is in finish().
template <int Count>
struct Copies<f16, Count> {
  uint4 pieces[Count] = {};

  __device__ void start(int i, void*, const void* from, bool inside) {
    pieces[i] = inside ? __ldg(static_cast<const uint4*>(from)) : uint4{};
  }
  __device__ void commit() {}
  __device__ void finish(int i, void* to) { *static_cast<uint4*>(to) = pieces[i]; }
  __device__ void wait() {}
};
// [endregion]

// The rows of a tile of keys. A T4's SM has 64 KiB of shared memory, which holds three blocks if
// their tiles are half as long.
template <class Element, int HeadSize>
constexpr int keys_in_tile = (HeadSize <= 64 ? 64 : 32) / (for_sm75<Element> ? 2 : 1);

}  // namespace pop::fast::flash
