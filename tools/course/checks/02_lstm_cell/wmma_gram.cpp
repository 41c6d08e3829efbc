#include "tools/course/checks/small_matmuls.hpp"
#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void gram(Context&, Tensor out, Tensor x);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context&, Tensor out, Tensor x) {
    multiply_views(out, x, x.transposed());
  };
  const auto multiplying = [&](int64_t m, int64_t k, const char* advice) {
    check.trial(concat("x of ", m, " x ", k), [=](Trial& trial) {
      trial.advise(advice);
      trial.sums_of(k);
      trial.at_least(Cost::tensor_multiply_adds, m * m * k / 2);  // out is symmetric
      const Tensor x = trial.input("x", {m, k}, Type::f16);
      trial.run(reference, exercise::gram, trial.output("out", {m, m}), x);
    });
  };
  multiplying(16, 16, "The second factor is the transpose of x. Which layout says so?");
  multiplying(48, int64_t{16} * check.odd(5, 7),
              "A stride is the length of a row of the whole matrix: k for x, and m for out.");
}
