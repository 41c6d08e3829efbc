#include <algorithm>
#include <cmath>

#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void label_smoothing(Context&, Tensor losses, Tensor d_logits, Tensor logits, Tensor targets,
                     float smoothing);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context&, Tensor losses, Tensor d_logits, Tensor logits, Tensor targets,
                            float smoothing) {
    const int64_t vocabulary = logits.size(1);
    for (int64_t row = 0; row < logits.size(0); ++row) {
      const float* z = logits[row].floats();
      const double largest = *std::max_element(z, z + vocabulary);
      double sum = 0, loss = 0;
      for (int64_t j = 0; j < vocabulary; ++j) sum += std::exp(z[j] - largest);
      for (int64_t j = 0; j < vocabulary; ++j) {
        const double log_p = z[j] - largest - std::log(sum);
        const double q = (1.0 - smoothing) * (j == targets.ints()[row]) + smoothing / vocabulary;
        loss -= q * log_p;
        d_logits[row].floats()[j] = std::exp(log_p) - q;
      }
      losses.floats()[row] = loss;
    }
  };
  const auto on = [=](int64_t rows, int vocabulary, float low, float high, float smoothing) {
    return [=](Trial& trial) {
      const Tensor losses = trial.output("losses", {rows});
      const Tensor d_logits = trial.output("d_logits", {rows, vocabulary});
      const Tensor logits = trial.input("logits", {rows, vocabulary}, low, high);
      const Tensor targets = trial.ids("targets", {rows}, vocabulary);
      trial.sums_of(vocabulary);
      trial.run(reference, exercise::label_smoothing, losses, d_logits, logits, targets, smoothing);
    };
  };
  const int vocabulary = check.odd(140, 250);
  check.trial("2 rows of 128 logits, and no smoothing", on(2, 128, -3, 3, 0));
  check.trial(concat(vocabulary, " logits near 200, and a smoothing of 0.1"),
              on(3, vocabulary, 197, 203, 0.1f));
  check.trial("7 logits from -900 to -100, and a smoothing of 0.3", on(2, 7, -900, -100, 0.3f));
}
