#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void fading_sums(Context&, Tensor out, Tensor x, float decay);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context&, Tensor out, Tensor x, float decay) {
    const int64_t width = x.size(1);
    for (int64_t i = 0; i < x.count(); ++i) {
      out.floats()[i] = decay * (i < width ? 0 : out.floats()[i - width]) + x.floats()[i];
    }
  };
  const auto fading = [&](int steps, int width) {
    check.trial(concat(steps, " steps of width ", width), [=](Trial& trial) {
      trial.sums_of(steps);
      trial.at_least(Cost::cp_async_bytes, int64_t{4} * steps * width);
      trial.at_most(Cost::barriers, int64_t{(steps + 7) / 8} * ((width + 63) / 64));
      const Tensor x = trial.input("x", {steps, width});
      trial.run(reference, exercise::fading_sums, trial.output("out", {steps, width}), x, 0.9f);
    });
  };
  fading(40, 64);
  fading(3, 4);
  fading(check.odd(49, 63), 4 * check.odd(17, 23));
}
