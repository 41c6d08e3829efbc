#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void column_energy(Context&, Tensor out, Tensor x);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context&, Tensor out, Tensor x) {
    zero(out);
    for (int64_t i = 0; i < x.count(); ++i) {
      out.floats()[i % x.size(1)] += x.floats()[i] * x.floats()[i];
    }
  };
  const auto summing = [&](int rows, int columns) {
    check.trial(concat("a matrix of ", rows, " x ", columns), [=](Trial& trial) {
      trial.sums_of(rows);
      trial.at_least(Cost::cp_async_bytes, int64_t{4} * rows * columns);
      const Tensor x = trial.input("x", {rows, columns});
      trial.run(reference, exercise::column_energy, trial.output("out", {columns}), x);
    });
  };
  summing(8, 64);
  summing(check.odd(27, 39), 4 * check.odd(17, 23));
}
