// How the blocks of one running kernel hand numbers to each other, without a barrier.
//
// The memory is filled with ones beforehand, which is a NaN that no sender ever stores. A sender
// stores each word once, and a receiver reads until no word is all ones. So a number is its own
// signal, and takes one trip through the L2 cache. A flag beside it would take three: the number,
// the flag once the number has arrived, and the number again once the flag has been seen.
#pragma once

#include "common/gpu/ptx.cuh"

namespace pop::fast {

constexpr uint32_t not_sent = 0xffffffff;  // what poison() writes

// "relaxed.gpu" makes each word of an access atomic among all blocks. It goes past the L1 cache,
// which belongs to one SM and would answer with the same old value for ever.
__device__ inline void store_for_all(void* to, uint32_t word) {
  asm volatile("st.relaxed.gpu.global.u32 [%0], %1;" ::"l"(to), "r"(word));
}

__device__ inline uint4 load_from_all(const uint4* from) {
  uint4 words;
  asm volatile("ld.relaxed.gpu.global.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
               : "l"(from));
  return words;
}

// [region send]
// The whole warp calls this; the lanes that are `active` send. The min() turns the one forbidden
// NaN into another, so that no input can make a receiver wait for ever.
__device__ inline void send(float* to, float value, bool active) {
  if (active) store_for_all(to, min(__float_as_uint(value), not_sent - 1));
}
// [endregion]

// Two neighbouring lanes fill one word.
__device__ inline void send(bf16* to, float value, bool active) {
  const uint32_t pair = pack_bf16(value, __shfl_down_sync(all_lanes, value, 1));
  if (active && threadIdx.x % 2 == 0) store_for_all(to, min(pair, not_sent - 1));
}

}  // namespace pop::fast
