#include <numeric>

#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void score_all(Context&, Tensor scores, Tensor q, Tensor k);
}

void pop::course::specify(Check& check) {
  constexpr int head_size = 32;
  const auto reference = [](Context&, Tensor scores, Tensor q, Tensor k) {
    float* score = scores.floats();
    for (const float* q_i = q.floats(); q_i < q.floats() + q.count(); q_i += head_size) {
      for (const float* k_j = k.floats(); k_j < k.floats() + k.count(); k_j += head_size) {
        *score++ = std::inner_product(q_i, q_i + head_size, k_j, 0.0f);
      }
    }
  };
  const auto scoring = [=](int64_t queries, int64_t keys) {
    return [=](Trial& trial) {
      trial.sums_of(head_size);
      if (keys % 32 == 0) trial.at_most(Cost::sectors, queries * keys * (head_size + 1) / 10);
      trial.at_most(Cost::bank_conflicts, 0);
      const Tensor q = trial.input("q", {queries, head_size}),
                   k = trial.input("k", {keys, head_size});
      trial.run(reference, exercise::score_all, trial.output("scores", {queries, keys}), q, k);
    };
  };
  const int keys = check.odd(35, 45);
  check.trial("8 queries and 64 keys", scoring(8, 64));
  check.trial(concat("11 queries and ", keys, " keys"), scoring(11, keys));
  check.timed("4,096 queries and keys", scoring(4096, 4096));
}
