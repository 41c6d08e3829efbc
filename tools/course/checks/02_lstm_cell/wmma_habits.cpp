#include "tools/course/checks/small_matmuls.hpp"
#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void multiply_by_warps(Context&, Tensor out, Tensor a, Tensor b);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context&, Tensor out, Tensor a, Tensor b) {
    multiply_views(out, a, b);
  };
  const auto multiplying = [&](int m, int k, int n) {
    check.trial(concat(m, " x ", k, " times ", k, " x ", n), [=](Trial& trial) {
      if (k != n) trial.advise("In a square, every stride is the same. Here they differ.");
      trial.sums_of(k);
      trial.at_least(Cost::tensor_multiply_adds, int64_t{m} * n * k);
      const Tensor a = trial.input("a", {m, k}, Type::f16);
      const Tensor b = trial.input("b", {k, n}, Type::f16);
      trial.run(reference, exercise::multiply_by_warps, trial.output("out", {m, n}), a, b);
    });
  };
  multiplying(32, 32, 32);
  multiplying(48, 32, 16 * check.odd(5, 7));
}
