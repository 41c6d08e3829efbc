#include "05_gpt_mini/layer_norm.hpp"
#include "05_gpt_mini/versions.hpp"
#include "tools/course/harness/check.hpp"

void pop::course::specify(Check& check) {
  const auto going_back = [](int64_t rows, int64_t width) {
    return [=](Trial& trial) {
      const Shape shape{rows, width};
      trial.sums_of(rows + width);
      const Tensor d_in = trial.updated("d_in", shape);
      const Tensor d_weight = trial.updated("d_weight", {width});
      const Tensor d_bias = trial.updated("d_bias", {width});
      const Tensor statistics = trial.input("statistics", {rows, 2}, 0.5f, 1.5f);
      const Tensor d_out = trial.input("d_out", shape), in = trial.input("in", shape, 0, 2);
      trial.run(cpu::layer_norm_backward, gpu::layer_norm_backward, d_in, d_weight, d_bias, d_out,
                statistics, in, trial.input("weight", {width}));
    };
  };
  const int rows = check.odd(9, 15), width = check.odd(65, 99);
  check.trial("one row of 32", going_back(1, 32));
  check.trial(concat(rows, " rows of ", width), going_back(rows, width));
  check.trial("3 rows of 5", going_back(3, 5));
  check.timed("8,192 rows of 768", going_back(8192, 768));
}
