// The loss that word vectors learn from, and its gradients. A centre word comes with candidates.
// The first really stood near it in the text; the others, the negatives, were drawn at random.
//
//   score   s[k] = centre . candidate[k]
//   belief  p[k] = sigmoid(s[k]), that candidate k is the real one
//   loss         = -log p[0] - (the sum over k > 0 of log(1 - p[k]))
//
// With the error e[k] = p[k] - (1 if k is 0, else 0):
//
//   d_candidate[k] = e[k] * centre
//   d_centre       = the sum over k of e[k] * candidate[k]
#pragma once

#include <cmath>

#include "common/host_device.hpp"
#include "common/versions.hpp"

namespace pop {

struct WordRows {
  Tensor centres;     // [examples, width]
  Tensor candidates;  // [examples, 1 + negatives, width]
};

inline auto tensors_in(WordRows& x) { return std::array{&x.centres, &x.candidates}; }

// `losses` is [examples]. Both outputs are overwritten. All is f32.
using NegativeSampling = void(Context&, Tensor losses, WordRows gradients, WordRows vectors);
const Versions<NegativeSampling>& negative_sampling_versions();

inline void negative_sampling(Context& context, Tensor losses, WordRows gradients,
                              WordRows vectors) {
  negative_sampling_versions().run(context, losses, gradients, vectors);
}

// [region judge]
struct Judgement {
  float loss, error;
};

// Both from one exponential whose argument is never positive, so that no score can overflow it.
HOST_DEVICE inline Judgement judge_score(float score, bool real) {
  const float wrongness = real ? -score : score;
  const float small = expf(-fabsf(wrongness));
  const float belief_in_wrong = (wrongness > 0 ? 1 : small) / (1 + small);
  return {fmaxf(wrongness, 0) + log1pf(small), real ? -belief_in_wrong : belief_in_wrong};
}
// [endregion]

}  // namespace pop
