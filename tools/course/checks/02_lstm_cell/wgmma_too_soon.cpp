#include "tools/course/checks/small_matmuls.hpp"
#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void narrow_layer(Context&, Tensor out, Tensor a, Tensor b);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context&, Tensor out, Tensor a, Tensor b) {
    multiply_views(out, a, b.transposed());
  };
  const auto multiplying = [&](int m, int k) {
    check.trial(concat("m = ", m, " and k = ", k), [=](Trial& trial) {
      trial.sums_of(k);
      trial.at_least(Cost::wgmma_multiply_adds, int64_t{m} * 8 * k);
      const Tensor a = trial.input("a", {m, k}, Type::bf16);
      const Tensor b = trial.input("b", {8, k}, Type::bf16);
      trial.run(reference, exercise::narrow_layer, trial.output("out", {m, 8}), a, b);
    });
  };
  multiplying(64, 64);
  multiplying(check.odd(67, 79), 8 * check.odd(17, 21));
}
