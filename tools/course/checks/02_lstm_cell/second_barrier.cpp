#include "02_lstm_cell/matmul.hpp"
#include "02_lstm_cell/versions.hpp"
#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void vector_product(Context&, Tensor out, Tensor x, Tensor weights);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context& context, Tensor out, Tensor x, Tensor weights) {
    cpu::matmul(context, out.reshaped({1, out.count()}), x.reshaped({1, x.count()}), weights, {});
  };
  const auto multiplying = [=](int64_t rows, int64_t columns) {
    return [=](Trial& trial) {
      trial.sums_of(rows);
      const Tensor x = trial.input("x", {rows}), weights = trial.input("weights", {rows, columns});
      trial.run(reference, exercise::vector_product, trial.output("out", {columns}), x, weights);
    };
  };
  const int rows = check.odd(131, 151), columns = check.odd(67, 79);
  check.trial("a matrix of 64 x 64", multiplying(64, 64));
  check.trial(concat("a matrix of ", rows, " x ", columns), multiplying(rows, columns));
}
