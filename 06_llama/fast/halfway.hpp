// For the lesson: the models on the way from GPT-2 to Llama. They have GPT-2's MLP, and are made of
// a Llama's other layers, so that two of them differ in nothing but the change between them.
#pragma once

#include "06_llama/llama.hpp"

namespace pop {

enum class Halfway {
  gpt2,           // layer norm, biases, learned positions and GELU
  with_rms_norm,  // and with no biases
  with_rope
};

// The MLP is four times as wide as the stream.
std::unique_ptr<Transformer> make_halfway(Context& context, LlamaConfig config, Halfway halfway);

}  // namespace pop
