// A Llama whose matrices are in 8 bits. It runs the textbook's blocks, and stands in for their
// matmuls, the lookup and the head. It can read and write, but not learn.
#pragma once

#include <functional>

#include "06_llama/llama.hpp"

namespace pop {

// Fills a dense f32 tensor, on any device, with the parameter of that name.
using ReadParameter = std::function<void(Tensor to, const std::string& name)>;

// It reads and rounds one matrix at a time, so the whole model never exists in floats.
std::unique_ptr<Model> load_int8_llama(Context& context, const LlamaConfig& config,
                                       const ReadParameter& read);

// classifier_loss() for such a model's head. It does not go backward.
ClassifierLoss int8_classifier_loss;

}  // namespace pop
