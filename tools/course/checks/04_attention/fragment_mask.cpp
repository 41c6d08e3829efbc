#include <cmath>

#include "tools/course/checks/small_matmuls.hpp"
#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void causal_scores(Context&, Tensor out, Tensor q, Tensor k);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context&, Tensor out, Tensor q, Tensor k) {
    multiply_views(out, q, k.transposed());
    for (int64_t query = 0; query < out.size(0); ++query) {
      for (int64_t key = query + 1; key < out.size(1); ++key) out[query].floats()[key] = -INFINITY;
    }
  };
  for (const int length : {8, check.odd(35, 45)}) {
    check.trial(concat(length, " tokens"), [=](Trial& trial) {
      trial.sums_of(16);
      const Tensor q = trial.input("q", {length, 16}, Type::bf16);
      const Tensor k = trial.input("k", {length, 16}, Type::bf16);
      trial.run(reference, exercise::causal_scores, trial.output("out", {length, length}), q, k);
    });
  }
}
