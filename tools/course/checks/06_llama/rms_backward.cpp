#include "06_llama/versions.hpp"
#include "tools/course/harness/check.hpp"

void pop::course::specify(Check& check) {
  const auto going_back = [](int64_t rows, int64_t width) {
    return [=](Trial& trial) {
      const Shape shape{rows, width};
      trial.sums_of(rows + width);
      const Tensor d_in = trial.updated("d_in", shape);
      const Tensor d_weight = trial.updated("d_weight", {width});
      const Tensor rrms = trial.input("rrms", {rows}, 0.5f, 1.5f);
      const Tensor d_out = trial.input("d_out", shape), in = trial.input("in", shape, 0, 2);
      trial.run(cpu::rms_norm_backward, gpu::rms_norm_backward, d_in, d_weight, d_out, rrms, in,
                trial.input("weight", {width}));
    };
  };
  const int rows = check.odd(9, 15), width = check.odd(65, 99);
  check.trial("one row of 32", going_back(1, 32));
  check.trial(concat(rows, " rows of ", width), going_back(rows, width));
  check.trial("3 rows of 5", going_back(3, 5));
  check.timed("16,384 rows of 576", going_back(16384, 576));
}
