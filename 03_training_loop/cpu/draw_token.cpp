#include "03_training_loop/sampler/draw_token.hpp"

namespace pop::cpu {

// [region reference]
void draw_token(Context&, Tensor token, Tensor logits, const Sampling& sampling, Random random) {
  const float* z = logits.floats();
  const int vocabulary = logits.count();
  float largest = -INFINITY;
  for (int j = 0; j < vocabulary; ++j) largest = fmaxf(largest, nan_as_infinity(z[j]));
  int& winner = *token.ints();

  for (float bar = -INFINITY;; bar = z[winner]) {  // only logits above the bar take part
    winner = -1;
    float lowest = INFINITY;
    for (int j = 0; j < vocabulary; ++j) {
      if (!(z[j] > bar)) continue;
      const float cost = gumbel_cost(z[j], largest, sampling.temperature, random, j);
      if (cost < lowest) lowest = cost, winner = j;
    }
    if (winner < 0 || admits_every_winner(sampling)) return;

    int likelier = 0;
    double their_weight = 0, all_weight = 0;
    for (int j = 0; j < vocabulary; ++j) {
      const float weight = std::exp((z[j] - largest) / sampling.temperature);
      all_weight += weight;
      if (z[j] > z[winner]) ++likelier, their_weight += weight;
    }
    if (admits(sampling, likelier, their_weight / all_weight)) return;
  }
}
// [endregion]

}  // namespace pop::cpu
