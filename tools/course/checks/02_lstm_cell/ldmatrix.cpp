#include "tools/course/checks/small_matmuls.hpp"
#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void transposed_factors(Context&, Tensor out, Tensor a, Tensor b);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context&, Tensor out, Tensor a, Tensor b) {
    for (int64_t p = 0; p < out.size(0); ++p) {
      multiply_views(out[p], a[p].transposed(), b[p].transposed());
    }
  };
  const auto multiplying = [=](Trial& trial, Tensor a) {
    trial.sums_of(16);
    trial.at_least(Cost::ldmatrix_bytes, 2 * a.bytes());
    const Tensor b = trial.input("b", a.shape, Type::bf16);
    trial.run(reference, exercise::transposed_factors, trial.output("out", a.shape), a, b);
  };
  check.trial("one pair of tiles, in which a is the identity", [=](Trial& trial) {
    trial.advise("Most mistakes in load_a leave the identity as it is. Look at load_b first.");
    multiplying(trial, trial.input("a", {1, 16, 16}, Type::bf16, identity_matrix(16)));
  });
  const int count = check.odd(3, 5);
  check.trial(concat(count, " pairs of tiles"), [=](Trial& trial) {
    trial.advise("load_b seems right. The second register of a has m from 8 on, and k from 0 on.");
    multiplying(trial, trial.input("a", {count, 16, 16}, Type::bf16));
  });
}
