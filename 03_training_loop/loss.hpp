// The last layer of a language model, its loss, and the gradients of both. For a token whose
// target, the token that really came next, is t:
//
//   z    = features Wᵀ + b                          the logits: a score for each token
//   p[j] = exp(z[j]) / (exp(z[0]) + exp(z[1]) + ...)   softmax
//   loss = -log p[t]                                how surprised the model is
//   d mean loss / d z[j] = (p[j] - (j == t ? 1 : 0)) / counted
#pragma once

#include "02_lstm_cell/linear.hpp"
#include "common/buffer.hpp"

namespace pop {

constexpr int masked = -1;  // a target that is left out of the loss, such as padding

// The weight has the layout of an embedding table, so a model can use one tensor for both.
struct Head {
  int64_t vocabulary = 0;   // rows after these are padding
  Tensor weight, bias;      // [at least vocabulary, width]; [as many rows], or no tensor
  Tensor d_weight, d_bias;  // needed only for training
};
inline auto tensors_in(Head& x) { return std::array{&x.weight, &x.bias, &x.d_weight, &x.d_bias}; }

using CrossEntropy = void(Context&, Tensor losses, Tensor logits, Tensor targets,
                          int64_t vocabulary, Tensor counted);
using ClassifierLoss = void(Context&, Tensor losses, Tensor d_features, Tensor features,
                            const Head& head, Tensor targets, Tensor counted);
const Versions<CrossEntropy>& cross_entropy_versions();
const Versions<ClassifierLoss>& classifier_loss_versions();

// One loss for each row of logits, and 0 where the target is masked. `counted` holds the number of
// unmasked targets in the whole batch. If it is given, the logits are replaced by their gradient.
inline void cross_entropy(Context& context, Tensor losses, Tensor logits, Tensor targets,
                          int64_t vocabulary, Tensor counted) {
  cross_entropy_versions().run(context, losses, logits, targets, vocabulary, counted);
}

// With d_features it also goes backward: it overwrites them, and adds to the head's gradients.
inline void classifier_loss(Context& context, Tensor losses, Tensor d_features, Tensor features,
                            const Head& head, Tensor targets, Tensor counted = {}) {
  classifier_loss_versions().run(context, losses.flat(), d_features, features.matrix(), head,
                                 targets.flat(), d_features ? counted : Tensor());
}

// [region plain]
inline void plain_classifier_loss(Context& context, Tensor losses, Tensor d_features,
                                  Tensor features, const Head& head, Tensor targets,
                                  Tensor counted) {
  const auto unpadded = [&](Tensor x) { return x ? x.slice(0, 0, head.vocabulary) : x; };
  const Tensor weight = unpadded(head.weight).transposed();
  const Scratch logits(context, {targets.count(), head.vocabulary}, features.type);
  linear(context, logits, features, weight, unpadded(head.bias));
  cross_entropy(context, losses, logits, targets, head.vocabulary, counted);
  if (!d_features) return;
  linear_backward(context, d_features, unpadded(head.d_weight).transposed(), unpadded(head.d_bias),
                  logits, features, weight);  // whose place their gradient has taken
}
// [endregion]

}  // namespace pop
