#include "05_gpt_mini/gelu.hpp"
#include "tools/course/checks/small_matmuls.hpp"
#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void gelu_layer(Context&, Tensor out, Tensor x, Tensor w, Tensor bias);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context&, Tensor out, Tensor x, Tensor w, Tensor bias) {
    multiply_views(out, x, w.transposed());
    for (int64_t i = 0; i < out.count(); ++i) {
      out.floats()[i] = gelu_of(out.floats()[i] + bias.floats()[i % bias.count()]);
    }
  };
  const auto layer = [=](int64_t m, int64_t k, int64_t n) {
    return [=](Trial& trial) {
      trial.sums_of(k);
      trial.at_most(Cost::launches, 1);
      trial.at_most(Cost::stores, m * n);
      const Tensor x = trial.input("x", {m, k}, Type::bf16);
      const Tensor w = trial.input("w", {n, k}, Type::bf16);
      const Tensor bias = trial.input("bias", {n});
      trial.run(reference, exercise::gelu_layer, trial.output("out", {m, n}), x, w, bias);
    };
  };
  const int m = check.odd(19, 29), n = check.odd(35, 45);
  check.trial(concat(m, " x 48 times 48 x ", n), layer(m, 48, n));
  check.timed("16,384 x 32 times 32 x 2,048", layer(16'384, 32, 2048));
}
