// The last layer of a language model together with its loss. For each token:
//
//   logits = features Wᵀ + b                     a score for every token of the vocabulary
//   loss   = -log softmax(logits)[target]        how surprised the model is by what came next
//
// The logits are by far the largest tensor of a training step, and nothing else needs them. So one
// operation goes forward and backward over a few rows at a time, and never holds them all.
#pragma once

#include "03_training_loop/operations/cross_entropy.hpp"

namespace pop {

// The weight has the layout of an embedding table, so a model can use one tensor for both.
struct Head {
  int64_t vocabulary = 0;   // rows after these are padding: they get no probability and no gradient
  Tensor weight;            // [at least vocabulary, width], of the type context.type()
  Tensor bias;              // [as many rows], of that type; or no tensor
  Tensor d_weight, d_bias;  // f32, in the same shapes; needed only for training
};

inline auto tensors_in(const Head& x) { return std::array{x.weight, x.bias, x.d_weight, x.d_bias}; }

// With d_features, it also goes backward from the mean loss: sum(losses) / *counted. It overwrites
// d_features and adds to the head's gradients. `counted` is given, not worked out here, since these
// tokens may be only a part of the batch. The tokens may have any shape: [batch, steps].
// Masked tokens and the head's padding may hold anything: a NaN or an infinity there becomes 0.
void classifier_loss(Context& context,
                     Tensor losses,      // f32 [tokens]; 0 where the target is masked
                     Tensor d_features,  // [tokens, width]; or no tensor
                     Tensor features,    // [tokens, width]
                     const Head& head,
                     Tensor targets,             // i32 [tokens]
                     Tensor counted = {},        // f32 [1]: unmasked targets in the whole batch
                     int64_t rows_at_once = 0);  // 0 picks a number that suits the device

// The scratch space that it borrows for the logits.
int64_t classifier_loss_scratch_bytes(const Context& context, int64_t tokens, const Head& head);

namespace fast {
// Goes backward from some rows' logits and losses with products in fp8.
void head_backward_fp8(Context& context, Tensor d_features, Tensor features, const Head& head,
                       Tensor logits, Tensor losses, Tensor targets, Tensor counted);
}  // namespace fast

}  // namespace pop
