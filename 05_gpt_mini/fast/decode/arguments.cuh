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
  int64_t layer_stride = 0;  // from one layer's weight to the next one's
  float epsilon = norm_epsilon;

  __device__ Matvec of_layer(int64_t layer) const {
    Matvec one = *this;
    one.weight += layer * layer_stride;
    if (bias) one.bias += layer * outputs;
    if (norm_weight) one.norm_weight += layer * inputs;
    if (norm_bias) one.norm_bias += layer * inputs;
    return one;
  }
  __device__ int64_t bytes() const { return int64_t{sizeof(Element)} * outputs * inputs; }
};

// The new token's vectors within one layer. Each is written once, so blocks can wait on it.
struct Vectors {
  float *stream, *qkv, *attended, *middle, *hidden;  // `middle` is the stream before the MLP
};

template <class Element>
struct Decode {
  Matvec<Element> qkv, projection, up, down, head;
  const Element* tokens;     // [vocabulary, width]
  const Element* positions;  // [window, width], or null
  Element* cache;            // [layers, room, 2 * kv_width]: keys and values
  float *mail, *next_mail;   // the Vectors of layers + 1 layers, for this token and the next
  float* logits;
  int layers, width, room;
  int heads, head_size, group, kv_width;  // a `group` of heads shares its keys and values
  int64_t most_prefetched;  // bytes at a time: more would push out of L2 what is still needed
  int id, position;         // of the new token

  HOST_DEVICE int per_layer() const {
    return 2 * width + qkv.outputs + projection.inputs + down.inputs;
  }
  HOST_DEVICE int mail_count() const { return (layers + 1) * per_layer(); }

  __device__ Vectors vectors(int layer) const {
    float* stream = mail + layer * per_layer();
    float *attended = stream + width + qkv.outputs, *middle = attended + projection.inputs;
    return {stream, stream + width, attended, middle, middle + width};
  }
  __device__ Element* cache_row(int64_t layer, int at) const {
    return cache + (layer * room + at) * 2 * kv_width;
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
