// Draws the next token at random, each with the probability softmax(logits / temperature).
//
// This is Gumbel-max sampling. Add Gumbel noise, -log(-log(uniform)), to each logit / temperature,
// and take the largest: each token then wins with just its probability. That takes no sorting and
// no running sum, only a reduction. We work with the negative, a cost, so the lowest wins.
//
// Top-k and top-p admit only the likeliest tokens. If the winner is not admitted, then neither is
// any less likely token: all those leave, and we look for the cheapest of the rest.
#pragma once

#include <cmath>

#include "common/random.hpp"
#include "common/versions.hpp"

namespace pop {

// A token must pass both limits. Tokens with equal logits pass or fail together.
struct Sampling {
  float temperature = 1;  // 0 takes the likeliest token
  int64_t top_k = 0;      // admits a token if fewer than k are likelier; 0 admits all
  float top_p = 1;        // admits a token if the likelier ones add up to less than p
};

using DrawToken = void(Context&, Tensor token, Tensor logits, const Sampling& sampling,
                       Random random);
const Versions<DrawToken>& draw_token_versions();

// token[0] is -1 if the f32 logits hold no probabilities, as with a NaN.
inline void draw_token(Context& context, Tensor token, Tensor logits, const Sampling& sampling,
                       Random random) {
  draw_token_versions().run(context, token, logits, sampling, random);
}

// [region gumbel]
// A maximum would pass over a NaN. Against a largest logit of infinity, no cost is finite.
HOST_DEVICE inline float nan_as_infinity(float logit) { return logit == logit ? logit : INFINITY; }

// -(logit / temperature + Gumbel noise), plus a constant that keeps the likeliest token's small.
HOST_DEVICE inline float gumbel_cost(float logit, float largest, float temperature, Random random,
                                     int token) {
  if (temperature == 0) return largest - logit;
  const float uniform = (static_cast<float>(random.bits(token) >> 32) + 0.5f) * 0x1p-32f;
  const float exponential = -log1pf(-fminf(uniform, 1 - 0x1p-24f));
  return logf(exponential) + (largest - logit) / temperature;
}

HOST_DEVICE inline bool admits(const Sampling& sampling, int64_t likelier, float their_share) {
  return likelier == 0 || ((sampling.top_k == 0 || likelier < sampling.top_k) &&
                           (sampling.top_p >= 1 || their_share < sampling.top_p));
}
// [endregion]

HOST_DEVICE inline bool admits_every_winner(const Sampling& sampling) {
  return sampling.temperature == 0 || (sampling.top_k == 0 && sampling.top_p >= 1);
}

}  // namespace pop
