// The steps of decode.hpp, as functions that a whole grid calls together.
#pragma once

#include "05_gpt_mini/fast/decode/attention.cuh"
#include "05_gpt_mini/fast/decode/matvec.cuh"
#include "05_gpt_mini/fast/quick_gelu.hpp"

namespace pop::fast {

// It also marks the vectors of the token before as not sent, so that the next token can use them.
template <class Element>
__device__ void embed(const Decode<Element>& d) {
  const int thread = blockIdx.x * decode_threads + threadIdx.x;
  const int threads = gridDim.x * decode_threads;
#pragma unroll 1
  for (int i = thread; i < d.width; i += threads) {
    const int id = d.drawn ? max(*d.drawn, 0) : d.id;  // a draw from NaNs gives -1
    float x = d.tokens[int64_t{id} * d.width + i];
    if (d.positions) x += float(d.positions[int64_t{d.position} * d.width + i]);
    send(d.vectors(0).stream + i, x, true);
  }
#pragma unroll 1
  for (int i = thread; i < d.mail_count(); i += threads) d.next_mail[i] = __uint_as_float(not_sent);
}

enum class Step { embed, qkv, attention, projection, up, down, head };

// [region steps]
// Each step needs all the results of the one before. The head comes as layer d.layers.
template <Step step, class Order = InTurn, class Element>
__device__ void take_step(const Decode<Element>& d, int layer) {
  const Vectors v = d.vectors(layer);
  if constexpr (step == Step::embed) {
    embed(d);
  } else if constexpr (step == Step::qkv) {
    multiply<Norm::layer, packs_of_width, Order>(
        d.qkv.of_layer(layer), v.stream, nullptr, [&](int i, float y) {
          send(v.qkv + i, y, true);
          if (i >= d.width) d.cache_row(layer, d.position)[i - d.width] = Element(y);
        });
  } else if constexpr (step == Step::attention) {
    for (int head = blockIdx.x; head < d.heads; head += gridDim.x) {
      attend(d, layer, head, [](const FreshFour& four) { return four.wait(); });
    }
  } else if constexpr (step == Step::projection) {
    multiply<Norm::none, packs_of_width, Order>(
        d.projection.of_layer(layer), v.attended, v.stream,
        [&](int i, float y) { send(v.middle + i, y, true); });
  } else if constexpr (step == Step::up) {
    multiply<Norm::layer, packs_of_width, Order>(
        d.up.of_layer(layer), v.middle, nullptr,
        [&](int i, float y) { send(v.hidden + i, quick_gelu(y), true); });
  } else if constexpr (step == Step::down) {
    multiply<Norm::none, packs_of_inner, Order>(
        d.down.of_layer(layer), v.hidden, v.middle,
        [&](int i, float y) { send(d.vectors(layer + 1).stream + i, y, true); });
  } else {
    multiply<Norm::layer, packs_of_width>(d.head, v.stream, nullptr,
                                          [&](int i, float y) { d.logits[i] = y; });
  }
}
// [endregion]

}  // namespace pop::fast
