#include <cmath>
#include "tools/course/harness/check.hpp"

namespace pop::exercise {
std::vector<float> train_bigram(std::vector<float>& table, int vocabulary,
                                const std::vector<int>& text, int steps, float lr);
}

// From the counts of the pairs, row by row.
inline std::vector<float> train_by_counts(std::vector<float>& table, int vocabulary,
                                          const std::vector<int>& text, int steps, float lr) {
  std::vector<double> shares(table.size(), 0);
  for (size_t t = 1; t < text.size(); ++t)
    shares[text[t - 1] * vocabulary + text[t]] += 1.0 / (text.size() - 1);
  std::vector<float> losses(steps, 0);
  for (float& loss : losses) {
    for (size_t row = 0; row < table.size(); row += vocabulary) {
      double sum = 0, row_share = 0;
      for (size_t i = row; i < row + vocabulary; ++i)
        sum += std::exp(table[i]), row_share += shares[i];
      for (size_t i = row; i < row + vocabulary; ++i) {
        const double probability = std::exp(table[i]) / sum;
        loss -= shares[i] * std::log(probability);
        table[i] -= lr * (row_share * probability - shares[i]);
      }
    }
  }
  return losses;
}

void pop::course::specify(Check& check) {
  const int vocabulary = check.odd(5, 9), length = check.odd(30, 60);
  for (const int steps : {1, 20}) {
    check.trial(concat("a text of ", length, " tokens, and steps = ", steps), [=](Trial& trial) {
      std::vector<float> table = trial.random(1).uniforms(vocabulary * vocabulary);
      const std::vector<int> text = trial.random(2).integers(length, vocabulary);
      std::vector<float> losses;
      trial.run(
          [&](Context&) { losses = train_by_counts(table, vocabulary, text, steps, 3); },
          [&](Context&) { losses = exercise::train_bigram(table, vocabulary, text, steps, 3); });
      trial.sums_of(length * steps);
      trial.result("losses", losses);
      trial.result("table", table);
    });
  }
}
