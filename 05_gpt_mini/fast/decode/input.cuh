// How a step gets the vector that the step before has made. It uses stage 02's exchange between
// blocks: a reader that is early waits for the numbers themselves.
#pragma once

#include "02_lstm_cell/fast/lstm/exchange.cuh"
#include "05_gpt_mini/fast/decode/arguments.cuh"
#include "common/gpu/warp.cuh"

namespace pop::fast {

constexpr int decode_warps = decode_threads / 32;
using Four = Packed128<float>::Floats;

// [region wait]
__device__ inline Four wait_for_four(const float* from) {
#pragma unroll 1  // or its copies would crowd the rest out of the instruction cache
  for (int tries = 0; tries < 1 << 26; ++tries) {
    const uint4 words = load_from_all(reinterpret_cast<const uint4*>(from));
    if (max(max(words.x, words.y), max(words.z, words.w)) != not_sent) {
      return Packed128<float>{words}.floats();
    }
  }
  __trap();  // after half a minute: an error is better than a GPU that hangs
  return {};
}
// [endregion]

// __syncthreads() for the threads that take the steps. In the last rung a block has others too.
__device__ inline void sync_workers() {
  asm volatile("bar.sync 1, %0;" ::"n"(decode_threads) : "memory");
}

// All steps use the same memory, each for its own purpose.
__device__ inline void* shared_room() {
  __shared__ __align__(16) float room[most_decode_inputs];
  return room;
}

__device__ inline void store_four(float* to, const Four& x) { Packed128<float>::of(x).store(to); }
template <class Element>
__device__ void store_four(Element* to, const Four& x) {
  *reinterpret_cast<uint2*>(to) = {pack_pair<Element>(x[0], x[1]), pack_pair<Element>(x[2], x[3])};
}

// Copies a matmul's input into shared memory.
template <class Element>
__device__ const Element* take_input(const Matvec<Element>& p, const float* in) {
  auto* x = static_cast<Element*>(shared_room());
  sync_workers();  // the step before may still be reading its own
#pragma unroll 1
  for (int i = 4 * threadIdx.x; i < p.inputs; i += 4 * decode_threads) {
    store_four(x + i, wait_for_four(in + i));
  }
  sync_workers();
  return x;
}

// The same with a norm. Every block works it out, which is quicker than to wait for one that does.
// The variance is the mean square less the squared mean, so that both sums share one barrier.
template <bool centred, class Element>
__device__ const Element* take_normed_input(const Matvec<Element>& p, const float* in) {
  __shared__ float2 by_warp[decode_warps];
  const int first = 4 * threadIdx.x, lane = threadIdx.x % 32;
  const bool inside = first < p.inputs, warp_inside = first - 4 * lane < p.inputs;
  const auto over_warp = [](float2 x) {
    return float2{centred ? warp_sum(x.x) : 0, warp_sum(x.y)};
  };
  const unsigned own = p.layer * p.inputs + first;
  const Four weight = inside ? *reinterpret_cast<const Four*>(p.norm_weight + own) : Four{};
  const Four bias = inside && centred ? *reinterpret_cast<const Four*>(p.norm_bias + own) : Four{};
  const float per_input = 1.0f / p.inputs;

  Four values = inside ? wait_for_four(in + first) : Four{};
  if (warp_inside) {
    float2 sums = {};  // of the values, and of their squares
    for (int i = 0; i < 4; ++i) sums.x += values[i], sums.y += values[i] * values[i];
    sums = over_warp(sums);
    if (lane == 0) by_warp[threadIdx.x / 32] = sums;
  }
  sync_workers();

  auto* x = static_cast<Element*>(shared_room());
  if (warp_inside) {
    const float2 sums = over_warp(4 * 32 * lane < p.inputs ? by_warp[lane] : float2{});
    const float mean = sums.x * per_input, variance = fabsf(sums.y * per_input - mean * mean);
    const float rstd = rsqrtf(variance + p.epsilon);
    for (int i = 0; i < 4; ++i) values[i] = (values[i] - mean) * rstd * weight[i] + bias[i];
    if (inside) store_four(x + first, values);
  }
  sync_workers();
  return x;
}

}  // namespace pop::fast
