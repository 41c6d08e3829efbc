#include "06_llama/versions.hpp"
#include "tools/course/harness/check.hpp"

void pop::course::specify(Check& check) {
  const auto norming = [](int64_t rows, int64_t width, float size, float epsilon) {
    return [=](Trial& trial) {
      trial.sums_of(width + 16);
      if (size < 1) trial.advise("Use the epsilon that you are given, and add it under the root.");
      const Tensor out = trial.output("out", {rows, width}), rrms = trial.output("rrms", {rows});
      const Tensor in = trial.input("in", {rows, width}, -size, 3 * size);
      trial.run(cpu::rms_norm, gpu::rms_norm, out, rrms, in, trial.input("weight", {width}),
                epsilon);
    };
  };
  const int rows = check.odd(9, 15), width = check.odd(65, 99);
  check.trial("8 rows of 32", norming(8, 32, 1, 1e-5f));
  check.trial(concat(rows, " rows of ", width), norming(rows, width, 1, 1e-5f));
  check.trial("3 rows of 5 tiny numbers, and an epsilon of 1e-6", norming(3, 5, 0.001f, 1e-6f));
  check.timed("16,384 rows of 576", norming(16384, 576, 1, 1e-5f));
}
