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
  unsigned layer_stride = 0;  // from one layer's weight to the next one's
  float epsilon = norm_epsilon;
  int rows_per_block = 0;  // where each block has a stretch of them
  unsigned layer = 0;      // whose turn it is

  __device__ Matvec of_layer(unsigned number) const {
    Matvec one = *this;
    one.layer = number;
    return one;
  }
  __device__ const Element* row(unsigned out) const {
    return weight + uint64_t{layer} * layer_stride + uint64_t{out} * static_cast<unsigned>(inputs);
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
  int per_layer;  // the floats in one layer's Vectors
  int layers, width, room;
  int heads, head_size, group, kv_width;  // a `group` of heads shares its keys and values
  int64_t most_prefetched;  // bytes at a time: more would push out of L2 what is still needed
  int id, position;         // of the new token
  const int* drawn;         // unless null, where its id is instead

  HOST_DEVICE int mail_count() const { return (layers + 1) * per_layer; }

  __device__ Vectors vectors(int layer) const {
    const unsigned stream = layer * per_layer, attended = stream + width + qkv.outputs;
    const unsigned middle = attended + projection.inputs;
    return {mail + stream, mail + (stream + width), mail + attended, mail + middle,
            mail + (middle + width)};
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
