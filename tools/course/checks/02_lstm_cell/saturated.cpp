#include "02_lstm_cell/gates.hpp"
#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void show(Context&, Tensor out, Tensor sums, Tensor cell);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context&, Tensor out, Tensor sums, Tensor cell) {
    for (int64_t i = 0; i < out.count(); ++i) {
      out.floats()[i] = sigmoid(sums.floats()[i]) * tanhf(cell.floats()[i]);
    }
  };
  const int n = check.odd(300, 500);
  const auto showing = [=](float largest_sum, float largest_cell) {
    return [=](Trial& trial) {
      const Tensor sums = trial.input("sums", {n}, -largest_sum, largest_sum);
      const Tensor cell = trial.input("cell", {n}, -largest_cell, largest_cell);
      trial.run(reference, exercise::show, trial.output("out", {n}), sums, cell);
    };
  };
  check.trial("a young network", showing(4, 4));
  check.trial("a network that is sure of its gates", showing(200, 4));
  check.trial("cells that have counted for a long time", showing(4, 200));
}
