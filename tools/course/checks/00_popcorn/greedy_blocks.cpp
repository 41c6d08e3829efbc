#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void smooth(Context&, Tensor out, Tensor in, int window);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context&, Tensor out, Tensor in, int window) {
    for (int64_t i = 0; i < out.count(); ++i) {
      double sum = 0;
      for (int j = 0; j < window; ++j) sum += in.floats()[i + j];
      out.floats()[i] = static_cast<float>(sum / window);
    }
  };
  const auto smoothing = [=](int64_t n, int window) {
    return [=](Trial& trial) {
      trial.sums_of(window);
      const Tensor in = trial.input("in", {n + window - 1}, 0, 1);
      trial.run(reference, exercise::smooth, trial.output("out", {n}), in, window);
    };
  };
  const int n = check.odd(1100, 1300), window = check.odd(10'901, 10'999);
  check.trial(concat("n = ", n, " and a window of 5"), smoothing(n, 5));
  check.trial(concat("n = 1 and a window of ", window), smoothing(1, window));
  check.timed("n = 17 million and a window of 5", smoothing(1 << 24, 5));
}
