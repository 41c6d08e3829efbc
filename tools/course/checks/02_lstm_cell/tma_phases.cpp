#include "tools/course/checks/small_matmuls.hpp"
#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void box_row_sums(Context&, Tensor out, Tensor x);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context&, Tensor out, Tensor x) {
    const std::vector<float> ones(x.size(1), 1);
    multiply_views(out.reshaped({x.size(0), 1}), x, view(ones).reshaped({x.size(1), 1}));
  };
  const auto summing = [&](int rows, int columns, const char* advice) {
    check.trial(concat("a matrix of ", rows, " x ", columns), [=](Trial& trial) {
      trial.advise(advice);
      const Tensor x = trial.input("x", {rows, columns}, Type::bf16);
      trial.sums_of(columns);
      trial.at_least(Cost::tma_bytes, x.bytes());
      trial.run(reference, exercise::box_row_sums, trial.output("out", {rows}), x);
    });
  };
  summing(64, 192, "Here the barrier is used three times.");
  summing(check.odd(67, 79), 8 * check.odd(9, 15), "Here the last box hangs over the edge.");
}
