#include <numeric>

#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void score_the_cache(Context&, Tensor scores, Tensor queries, Tensor keys);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context&, Tensor scores, Tensor queries, Tensor keys) {
    const int64_t group = queries.size(0) / keys.size(1);
    for (int64_t head = 0; head < scores.size(0); ++head) {
      const float* query = queries[head].floats();
      for (int64_t token = 0; token < scores.size(1); ++token) {
        scores[head].floats()[token] = std::inner_product(query, query + keys.size(2),
                                                          keys[token][head / group].floats(), 0.0f);
      }
    }
  };
  const auto scoring = [=](int64_t tokens, int64_t heads, int64_t kv_heads, int64_t size) {
    return [=](Trial& trial) {
      trial.sums_of(size);
      // Each key once, and each query once for each token.
      trial.at_most(Cost::loads, tokens * (kv_heads + heads) * size);
      const Tensor scores = trial.output("scores", {heads, tokens});
      const Tensor queries = trial.input("queries", {heads, size});
      trial.run(reference, exercise::score_the_cache, scores, queries,
                trial.input("keys", {tokens, kv_heads, size}));
    };
  };
  const int tokens = check.odd(9, 15), size = check.odd(65, 95);
  check.trial(concat(tokens, " tokens, and 6 heads of ", size, " in 2 groups"),
              scoring(tokens, 6, 2, size));
  check.trial("3 tokens, and 5 heads of 128 in one group", scoring(3, 5, 1, 128));
  check.trial("2 tokens, and 6 heads of 5 in 3 groups", scoring(2, 6, 3, 5));
  check.timed("65,536 tokens, and 32 heads of 128 in 8 groups", scoring(65536, 32, 8, 128));
}
