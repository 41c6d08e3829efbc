#include "tools/course/checks/small_matmuls.hpp"
#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void swizzled_matmul(Context&, Tensor out, Tensor a, Tensor b);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context&, Tensor out, Tensor a, Tensor b) {
    multiply_views(out, a, b.transposed());
  };
  const auto multiplying = [=](int m, int k, int n) {
    return [=](Trial& trial) {
      trial.sums_of(k);
      trial.at_least(Cost::tensor_multiply_adds, int64_t{m} * n * k);
      trial.at_most(Cost::bank_conflicts, 0);
      const Tensor a = trial.input("a", {m, k}, Type::bf16);
      const Tensor b = trial.input("b", {n, k}, Type::bf16);
      trial.run(reference, exercise::swizzled_matmul, trial.output("out", {m, n}), a, b);
    };
  };
  const int m = check.odd(67, 79), k = 8 * check.odd(9, 13), n = check.odd(51, 63);
  check.trial(concat(m, " x ", k, " times ", k, " x ", n), multiplying(m, k, n));
  check.timed("two matrices of 2,048 x 2,048", multiplying(2048, 2048, 2048));
}
