// A Llama's steps for one token. They are stage 05's five for each block, of the same parts:
//
//   RMSNorm, matmul             → the new token's query, key and value
//   norm, RoPE, attention       and the key and value into the cache
//   matmul, add                 → the stream
//   RMSNorm, matmul, SwiGLU
//   matmul, add                 → the stream
#pragma once

#include "05_gpt_mini/fast/decode/steps.cuh"
#include "06_llama/fast/quick_swiglu.cuh"

namespace pop::fast {

template <class Element>
struct LlamaDecode : Decode<Element> {
  const float* angles;      // RoPE's table, [room, head size]
  const float* head_norms;  // [layers, 2, head size]: of the queries and the keys; or null
};

// A warp takes a gate's row of the joined matrix, and then its up's.
struct GateThenUp {
  static constexpr bool short_rows = false;
  int gates;

  template <class Element>
  __device__ explicit GateThenUp(const Matvec<Element>& p) : gates(p.outputs / 2) {}

  __device__ int if_any(int gate) const { return gate < gates ? gate : 2 * gates; }
  __device__ int first() const { return if_any(InTurn::first()); }
  __device__ int after(int out) const {
    return out < gates ? out + gates : if_any(InTurn::after(out - gates));
  }
};

// [region rotate]
// Neighbouring lanes hold a head, four numbers each, so a pair's other number is a shuffle away.
// The loads that do not depend on the token come before the wait.
template <class Element>
__device__ Four receive_rotated(const LlamaDecode<Element>& d, int layer, const FreshFour& own) {
  const int size = d.head_size, half = size / 2, lanes = size / 4;
  const bool rotates = own.third < 2;
  const float* turn = rotates ? d.angles + int64_t{d.position} * size : nullptr;
  const Four cosines = Packed128<float>::parameters(turn, own.column % half);
  const Four sines = Packed128<float>::parameters(turn, own.column % half + half);
  const Four weight = Packed128<float>::parameters(rotates ? d.head_norms : nullptr,
                                                   (2 * layer + own.third) * size + own.column);
  const Four fresh = own.wait();

  Four x = fresh;
  if (d.head_norms) {
    const float squares = warp_sum(x[0] * x[0] + x[1] * x[1] + x[2] * x[2] + x[3] * x[3], lanes);
    for (int i = 0; i < 4; ++i) x[i] *= rsqrtf(squares / size + d.qkv.epsilon) * weight[i];
  }
  for (int i = 0; i < 4; ++i) {
    const float partner = __shfl_xor_sync(all_lanes, x[i], lanes / 2);
    x[i] = x[i] * cosines[i] + (own.column < half ? -partner : partner) * sines[i];
  }
  return rotates ? x : fresh;
}
// [endregion]

// Every head of a group rotates their key for itself. The first also puts it into the cache.
template <class Element>
__device__ void attend_rotated(const LlamaDecode<Element>& d, int layer, int head) {
  attend(d, layer, head, [&](const FreshFour& own) {
    const Four x = receive_rotated(d, layer, own);
    if (own.from && own.third > 0 && head % d.group == 0) {
      const int start = (own.third - 1) * d.kv_width + head / d.group * d.head_size;
      store_four(d.cache_row(layer, d.position) + start + own.column, x);
    }
    return x;
  });
}

template <Step step, class Element>
__device__ void take_step(const LlamaDecode<Element>& d, int layer) {
  constexpr int ahead = 8;  // packs for each lane: a whole row of 2,048 weights in 16 bits
  const Vectors v = d.vectors(layer);
  if constexpr (step == Step::qkv) {
    multiply<Norm::rms, ahead>(d.qkv.of_layer(layer), v.stream, nullptr,
                               [&](int i, float y) { send(v.qkv + i, y, true); });
  } else if constexpr (step == Step::attention) {
    for (int head = blockIdx.x; head < d.heads; head += gridDim.x) attend_rotated(d, layer, head);
  } else if constexpr (step == Step::up) {
    float gate = 0;
    multiply<Norm::rms, ahead, GateThenUp>(
        d.up.of_layer(layer), v.middle, nullptr, [&](int i, float y) {
          if (i >= d.down.inputs) send(v.hidden + i - d.down.inputs, quick_swiglu(gate, y), true);
          gate = y;
        });
  } else if constexpr (step == Step::head) {
    multiply<Norm::rms, ahead>(d.head, v.stream, nullptr, [&](int i, float y) { d.logits[i] = y; });
  } else {  // the embedding and the two additions are GPT-2's
    take_step<step>(static_cast<const Decode<Element>&>(d), layer);
  }
}

}  // namespace pop::fast
