// What the kernels for one token are given.
#pragma once

#include "05_gpt_mini/fast/decode.hpp"
#include "common/gpu/packed.cuh"

namespace pop::fast {

// One of a block's four matmuls, for all layers.
template <class Element>
struct Matvec {
  const Element* weight;                 // [layers, outputs, inputs]: transposed
  const float* bias;                     // [layers, outputs], or null
  const float *norm_weight, *norm_bias;  // [layers, inputs], or null if no norm comes first
  int outputs, inputs;

  __device__ Matvec of_layer(int64_t layer) const {
    const auto moved = [&](const float* p, int size) { return p ? p + layer * size : nullptr; };
    return {weight + layer * outputs * inputs,
            moved(bias, outputs),
            moved(norm_weight, inputs),
            moved(norm_bias, inputs),
            outputs,
            inputs};
  }
};

// The new token's vectors within one layer. Each is written once, so blocks can wait on it.
struct Vectors {
  float *stream, *qkv, *attended, *middle, *hidden;  // `middle` is the stream before the MLP

  HOST_DEVICE static int count(int width, int inner) { return 6 * width + inner; }
};

template <class Element>
struct Decode {
  Matvec<Element> qkv, projection, up, down, head;
  const Element* positions;  // [window, width]
  Element* cache;            // [layers, window, 2 * width]: keys and values
  float *mail, *next_mail;   // the Vectors of layers + 1 layers, for this token and the next
  float* logits;
  int layers, heads, width, window;
  int64_t most_prefetched;  // bytes at a time: more would push out of L2 what is still needed
  int id, position;         // of the new token

  HOST_DEVICE int mail_count() const { return (layers + 1) * Vectors::count(width, up.outputs); }

  __device__ Vectors vectors(int layer) const {
    float* first = mail + layer * Vectors::count(width, up.outputs);
    return {first, first + width, first + 4 * width, first + 5 * width, first + 6 * width};
  }
  __device__ Element* cache_row(int64_t layer, int at) const {
    return cache + (layer * window + at) * 2 * width;
  }
};

// Makes a decoder that reads short stretches of text by calling `launch` once for each token.
template <class Element>
using LaunchToken = void(const Context& context, const Decode<Element>& decode);

std::unique_ptr<Decoder> token_decoder(Context& context, const FusedGpt& model,
                                       LaunchToken<float>* launch_f32,
                                       LaunchToken<bf16>* launch_bf16,
                                       LaunchToken<f16>* launch_f16);

}  // namespace pop::fast
