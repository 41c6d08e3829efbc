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

// Like block_sum(), but two sums in a row take different slots, which saves a barrier.
template <int slot>
__device__ float sum_in_slot(const Four& x) {
  __shared__ float by_warp[decode_warps];
  const int lane = threadIdx.x % 32;
  const float sum = warp_sum((x[0] + x[1]) + (x[2] + x[3]));
  if (lane == 0) by_warp[threadIdx.x / 32] = sum;
  __syncthreads();
  return warp_sum(lane < decode_warps ? by_warp[lane] : 0);
}

// Copies a matmul's input into shared memory.
template <class Element>
__device__ const Element* take_input(const Matvec<Element>& p, const float* in) {
  auto* x = static_cast<Element*>(shared_room());
  __syncthreads();  // the step before may still be reading its own
  for (int i = 4 * threadIdx.x; i < p.inputs; i += 4 * decode_threads) {
    store_four(x + i, wait_for_four(in + i));
  }
  __syncthreads();
  return x;
}

// The same with a norm. Every block works it out, which is quicker than to wait for one that does.
template <bool centred, class Element>
__device__ const Element* take_normed_input(const Matvec<Element>& p, const float* in) {
  const int first = 4 * threadIdx.x;
  const bool inside = first < p.inputs;
  const Four weight = Packed128<float>::parameters(inside ? p.norm_weight : nullptr, first);
  const Four bias = Packed128<float>::parameters(inside ? p.norm_bias : nullptr, first);
  const float per_input = 1.0f / p.inputs;

  Four values = inside ? wait_for_four(in + first) : Four{}, squares;
  const float mean = centred ? sum_in_slot<0>(values) * per_input : 0;
  for (int i = 0; i < 4; ++i) squares[i] = inside ? (values[i] - mean) * (values[i] - mean) : 0;
  const float rstd = rsqrtf(sum_in_slot<1>(squares) * per_input + p.epsilon);
  for (int i = 0; i < 4; ++i) values[i] = (values[i] - mean) * rstd * weight[i] + bias[i];

  auto* x = static_cast<Element*>(shared_room());
  if (inside) store_four(x + first, values);
  __syncthreads();
  return x;
}

}  // namespace pop::fast
