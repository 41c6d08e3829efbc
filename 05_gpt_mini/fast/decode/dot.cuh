// The dot product of two vectors that a warp holds, a pack of each to a lane.
#pragma once

#include "common/gpu/packed.cuh"
#include "common/gpu/ptx.cuh"
#include "common/gpu/warp.cuh"

namespace pop::fast {

// [region dot]
// To unpack and multiply eight 16-bit numbers takes 24 instructions, and a tensor core needs two.
// The lanes' weights become the 16 rows of a small matrix, and their inputs the columns of two
// others, eight each. Row i times column i is a part of the dot product: we add up the diagonal.
template <class Element>
struct WarpDot {
  float upper[4] = {}, lower[4] = {};  // two results, of which we use those halves

  __device__ void add(Packed128<Element> weights, Packed128<Element> inputs) {
    const uint4 w = weights.bits, x = inputs.bits;
    if constexpr (std::is_same_v<Element, bf16>) {
      mma_16x8x16(upper, {w.x, w.y, w.z, w.w}, x.x, x.z);
      mma_16x8x16(lower, {w.x, w.y, w.z, w.w}, x.y, x.w);
    } else if constexpr (std::is_same_v<Element, f16>) {
      mma_16x8x8(upper, w.x, w.y, x.x), mma_16x8x8(lower, w.x, w.y, x.y);
      mma_16x8x8(upper, w.z, w.w, x.z), mma_16x8x8(lower, w.z, w.w, x.w);
    } else {
      for (int i = 0; i < 4; ++i) upper[i] += weights.floats()[i] * inputs.floats()[i];
    }
  }

  // In lane 0. The diagonal lies in lanes 0, 4, 9, 13, 18, 22, 27 and 31, which three swaps join.
  __device__ float total() const {
    if (std::is_same_v<Element, float>) return warp_sum(upper[0] + upper[1] + upper[2] + upper[3]);
    float sum = threadIdx.x & 4 ? upper[1] + lower[3] : upper[0] + lower[2];
    sum += __shfl_xor_sync(all_lanes, sum, 4);
    sum += __shfl_xor_sync(all_lanes, sum, 9);
    return sum + __shfl_xor_sync(all_lanes, sum, 18);
  }
};
// [endregion]

}  // namespace pop::fast
