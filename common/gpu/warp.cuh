// Reductions through registers. The lanes of a warp can read each other's registers directly, with
// no shared memory and no barrier. All 32 lanes must call these together.
#pragma once

#include <cfloat>

#include "common/gpu/cuda.cuh"

namespace pop {

// [region shuffles]
// Each lane swaps with the lane 16 away, then 8, 4, 2, 1. After that all 32 hold the result. With
// fewer `lanes`, a power of two, each group of so many neighbours gets a result of its own.
__device__ inline float warp_sum(float value, int lanes = 32) {
  for (int distance = lanes / 2; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(all_lanes, value, distance);
  }
  return value;
}

__device__ inline float warp_max(float value, int lanes = 32) {
  for (int distance = lanes / 2; distance > 0; distance /= 2) {
    value = fmaxf(value, __shfl_xor_sync(all_lanes, value, distance));
  }
  return value;
}

// For a whole block: each warp reduces its own values, and then the results of all warps.
template <float (*reduce_warp)(float, int)>
__device__ float reduce_warps(float value, float neutral) {
  __shared__ float of_warp[32];
  const unsigned lane = threadIdx.x % 32;
  value = reduce_warp(value, 32);
  if (lane == 0) of_warp[threadIdx.x / 32] = value;
  __syncthreads();
  value = lane < blockDim.x / 32 ? of_warp[lane] : neutral;
  __syncthreads();
  return reduce_warp(value, 32);
}
// [endregion]

__device__ inline float block_sum(float value) { return reduce_warps<warp_sum>(value, 0); }
__device__ inline float block_max(float value) { return reduce_warps<warp_max>(value, -FLT_MAX); }

// Read from one lane, so that the compiler knows that the whole warp agrees on it.
__device__ inline int warp_index() { return __shfl_sync(all_lanes, threadIdx.x / 32, 0); }

}  // namespace pop
