#include <algorithm>
#include <cmath>
#include <numeric>
#include "tools/course/harness/check.hpp"

namespace pop::exercise {
int draw_from_nucleus(const std::vector<float>& logits, float temperature, float top_p, float u);
}

// The trials keep clear of the edges between tokens, where rounding would decide.
void pop::course::specify(Check& check) {
  const auto reference = [](const std::vector<float>& logits, float temperature, float top_p,
                            float u) {
    std::vector<int> order(logits.size());
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(), [&](int a, int b) { return logits[a] > logits[b]; });
    std::vector<double> ends;
    double sum = 0;
    for (const int token : order) {
      ends.push_back(sum += std::exp((logits[token] - logits[order[0]]) / temperature));
    }
    const double kept = *std::lower_bound(ends.begin(), ends.end(), top_p * sum);
    return order[std::upper_bound(ends.begin(), ends.end(), u * kept) - ends.begin()];
  };
  const int vocabulary = check.odd(7, 13);
  const auto drawing = [=](float temperature, int kept, float offset) {
    return [=](Trial& trial) {
      std::vector<float> logits, ends = {0};
      for (int rank = 0; rank < vocabulary; ++rank) {
        const float weight = vocabulary - rank + 0.5f * trial.random(1).uniform(rank);
        logits.push_back(temperature * std::log(weight) + offset);
        std::swap(logits[rank], logits[trial.random().below(rank, rank + 1)]);
        ends.push_back(ends.back() + weight);
      }
      const float top_p = kept == vocabulary ? 1 : (ends[kept - 1] + ends[kept]) / 2 / ends.back();
      std::vector<int> tokens;
      const auto draw_each = [&](const auto& draw) {
        for (int rank = 0; rank < kept; ++rank) {
          for (const float along : {0.05f, 0.95f}) {
            const float u = (ends[rank] + along * (ends[rank + 1] - ends[rank])) / ends[kept];
            tokens.push_back(draw(logits, temperature, top_p, u));
          }
        }
      };
      trial.run([&](Context&) { draw_each(reference); },
                [&](Context&) { draw_each(exercise::draw_from_nucleus); });
      trial.result("the tokens for a rising u", tokens);
    };
  };
  check.trial("temperature 1 and top_p 1", drawing(1, vocabulary, 0));
  check.trial("temperature 2, and a top_p that keeps 4 tokens", drawing(2, 4, 0));
  check.trial("temperature 0.1 and logits near 90", drawing(0.1f, 3, 90));
}
