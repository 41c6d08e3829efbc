#include <cmath>
#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void log_sum_exp(Context&, Tensor out, Tensor logits);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context&, Tensor out, Tensor logits) {
    for (int64_t row = 0; row < out.count(); ++row) {
      const float* z = logits[row].floats();
      double sum = 0;  // a double reaches e^709
      for (int64_t j = 0; j < logits.size(1); ++j) sum += std::exp(double{z[j]});
      out.floats()[row] = std::log(sum);
    }
  };
  const auto rows_of = [=](int rows, int columns, float low, float high) {
    return [=](Trial& trial) {
      trial.at_most(Cost::loads, int64_t{rows} * columns);
      trial.sums_of(64);
      const Tensor out = trial.output("out", {rows});
      trial.run(reference, exercise::log_sum_exp, out,
                trial.input("logits", {rows, columns}, low, high));
    };
  };
  const int columns = check.odd(13'000, 14'000);
  check.trial("2 rows of 256 logits", rows_of(2, 256, -3, 3));
  check.trial("2 rows of 5 logits near -200", rows_of(2, 5, -203, -197));
  check.trial(concat("a row of ", columns, " logits from -200 to 200"),
              rows_of(1, columns, -200, 200));
  check.timed("4,096 rows of 16,384 logits", rows_of(4096, 16384, -3, 3));
}
