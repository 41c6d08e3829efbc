#include "05_gpt_mini/layer_norm.hpp"
#include "05_gpt_mini/versions.hpp"
#include "tools/course/harness/check.hpp"

void pop::course::specify(Check& check) {
  const auto norming = [](int64_t rows, int64_t width, float low, float high) {
    return [=](Trial& trial) {
      trial.sums_of(4 * width);
      const Tensor statistics = trial.output("statistics", {rows, 2});
      const Tensor out = trial.output("out", {rows, width});
      const Tensor in = trial.input("in", {rows, width}, low, high);
      const Tensor weight = trial.input("weight", {width}), bias = trial.input("bias", {width});
      trial.run(cpu::layer_norm, gpu::layer_norm, out, statistics, in, weight, bias);
    };
  };
  const int rows = check.odd(9, 15), width = check.odd(65, 99);
  check.trial("8 rows of 32", norming(8, 32, -1, 3));
  check.trial(concat(rows, " rows of ", width), norming(rows, width, -3, 1));
  check.trial("3 rows of 5 tiny numbers, where epsilon matters", norming(3, 5, -0.003f, 0.003f));
  check.timed("8,192 rows of 768", norming(8192, 768, -1, 1));
}
