// The reference takes two logarithms for every token of the vocabulary, which is a good part of the
// time of a small model's step. But few tokens come near winning, and a cheap bound on a token's
// cost shows which. Only those get the exact cost, so the winner is the reference's.
#include <algorithm>
#include <cstring>

#include "02_lstm_cell/fast/lstm/unit.hpp"
#include "03_training_loop/fast/accepts.hpp"

namespace pop::fast {
namespace {

// -log(1 - u) is at least u, and u at least the power of two of its first bit that is set.
float least_noise(Random random, int token) {
  return (__builtin_clzll(random.bits(token) | 1) + 1) * -0.7f;  // a little below -log 2
}

// Among the logits above the bar, of which the largest is at `likeliest`.
int cheapest(const float* z, int vocabulary, int likeliest, float bar, float temperature,
             Random random) {
  const float largest = z[likeliest];
  float lowest = gumbel_cost(largest, largest, temperature, random, likeliest);
  int winner = likeliest;
  for (int j = 0; j < vocabulary; ++j) {
    const float bound = least_noise(random, j) + (largest - z[j]) / temperature;
    if (bound > lowest || !(z[j] > bar)) continue;
    const float cost = gumbel_cost(z[j], largest, temperature, random, j);
    if (cost < lowest || (cost == lowest && j < winner)) lowest = cost, winner = j;
  }
  return winner;
}

bool is_admitted(const float* z, int vocabulary, float logit, float largest,
                 const Sampling& sampling) {
  int likelier = 0;
  double their_weight = 0, all_weight = 0;
#pragma omp simd reduction(+ : likelier, their_weight, all_weight)
  for (int j = 0; j < vocabulary; ++j) {
    const float exponent = (z[j] - largest) / sampling.temperature;
    const float weight = exponent < -80 ? 0 : polynomial_exp(exponent);
    all_weight += weight;
    their_weight += z[j] > logit ? weight : 0;
    likelier += z[j] > logit;
  }
  return admits(sampling, likelier, their_weight / all_weight);
}

}  // namespace

void draw_token_pruned(Context&, Tensor token, Tensor logits, const Sampling& sampling,
                       Random random) {
  const float* z = logits.floats();
  const int vocabulary = logits.count();
  float largest = -INFINITY;
#pragma omp simd reduction(max : largest)
  for (int j = 0; j < vocabulary; ++j) {
    const float logit = nan_as_infinity(z[j]);
    largest = logit > largest ? logit : largest;
  }
  int& winner = *token.ints();
  winner = std::isfinite(largest) ? std::find(z, z + vocabulary, largest) - z : -1;
  if (winner < 0 || sampling.temperature == 0) return;

  const int likeliest = winner;
  for (float bar = -INFINITY;; bar = z[winner]) {
    winner = cheapest(z, vocabulary, likeliest, bar, sampling.temperature, random);
    if (admits_every_winner(sampling) || z[winner] == largest) return;
    if (is_admitted(z, vocabulary, z[winner], largest, sampling)) return;
  }
}

}  // namespace pop::fast
