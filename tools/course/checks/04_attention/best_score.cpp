#include <algorithm>

#include "tools/course/checks/small_matmuls.hpp"
#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void best_scores(Context&, Tensor best, Tensor q, Tensor k);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context& context, Tensor best, Tensor q, Tensor k) {
    const Buffer scores(context, "scores", {q.size(0), k.size(0)});
    multiply_views(scores, q, k.transposed());
    for (int64_t query = 0; query < q.size(0); ++query) {
      const float* row = scores[query].floats();
      best.floats()[query] = *std::max_element(row, row + k.size(0));
    }
  };
  const auto scoring = [&](int queries, int keys, bool negative, const char* advice) {
    const char* remark = negative ? ", and only negative scores" : "";
    check.trial(concat(queries, " queries, ", keys, " keys", remark), [=](Trial& trial) {
      trial.advise(advice);
      trial.sums_of(16);
      trial.at_least(Cost::tensor_multiply_adds, int64_t{16} * queries * keys);
      trial.at_most(Cost::barriers, 0);
      trial.at_most(Cost::atomics, 0);
      const Tensor q = trial.input("q", {queries, 16}, Type::bf16, negative ? 0 : -1, 1);
      const Tensor k = trial.input("k", {keys, 16}, Type::bf16, -1, negative ? 0 : 1);
      trial.run(reference, exercise::best_scores, trial.output("best", {queries}), q, k);
    });
  };
  scoring(16, 8, false, "A lane has two scores of each of two queries. Four lanes share a query.");
  scoring(check.odd(19, 29), 32, false, "A maximum runs on from tile to tile.");
  scoring(16, check.odd(19, 29), true, "A 0 has won: a first value, or a key that does not exist.");
}
