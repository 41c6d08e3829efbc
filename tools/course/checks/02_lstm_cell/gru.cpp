#include "02_lstm_cell/gates.hpp"
#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void gru(Context&, Tensor hidden, Tensor x, Tensor h);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context&, Tensor hidden, Tensor x, Tensor h) {
    for (int64_t at = 0; at < hidden.count(); ++at) {
      const auto sum = [&](Tensor sums, int block) {
        return sums[at / hidden.size(1)][block].floats()[at % hidden.size(1)];
      };
      const float reset = sigmoid(sum(x, 0) + sum(h, 0)), keep = sigmoid(sum(x, 1) + sum(h, 1));
      const float fresh = tanhf(sum(x, 2) + reset * sum(h, 2));
      hidden.floats()[at] = fresh + keep * (hidden.floats()[at] - fresh);
    }
  };
  const auto stepping = [=](int64_t batch, int64_t width) {
    return [=](Trial& trial) {
      trial.sums_of(4);
      const Tensor x = trial.input("x", {batch, 3, width}, -2, 2);
      const Tensor h = trial.input("h", {batch, 3, width}, -2, 2);
      trial.run(reference, exercise::gru, trial.updated("hidden", {batch, width}), x, h);
    };
  };
  const int batch = check.odd(17, 21), width = check.odd(61, 75);
  check.trial("one sequence of width 32", stepping(1, 32));
  check.trial(concat(batch, " sequences of width ", width), stepping(batch, width));
  check.timed("1,024 sequences of width 2,048", stepping(1024, 2048));
}
