#include "02_lstm_cell/matmul.hpp"
#include "02_lstm_cell/versions.hpp"
#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void product(Context&, Tensor out, Tensor a, Tensor b);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context& context, Tensor out, Tensor a, Tensor b) {
    cpu::matmul(context, out, a, b, {});
  };
  const auto multiplying = [=](int64_t m, int64_t k, int64_t n) {
    return [=](Trial& trial) {
      trial.sums_of(k);
      trial.at_most(Cost::barriers, 0);
      if (k > 2) trial.at_most(Cost::loads, 7 * m * k * n / 10);
      const Tensor a = trial.input("a", {m, k}), b = trial.input("b", {k, n});
      trial.run(reference, exercise::product, trial.output("out", {m, n}), a, b);
    };
  };
  const int m = check.odd(21, 27), k = check.odd(5, 9), n = check.odd(65, 71);
  check.trial("69 x 2 times 2 x 3", multiplying(69, 2, 3));
  check.trial(concat(m, " x ", k, " times ", k, " x ", n), multiplying(m, k, n));
  check.timed("two matrices of 2,048 x 2,048", multiplying(2048, 2048, 2048));
}
