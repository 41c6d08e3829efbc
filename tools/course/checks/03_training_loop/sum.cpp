#include "03_training_loop/loss.hpp"
#include "03_training_loop/versions.hpp"
#include "tools/course/harness/check.hpp"

void pop::course::specify(Check& check) {
  const auto adding = [](int64_t count, Terms terms) {
    return [=](Trial& trial) {
      const Tensor total = trial.output("total", {1});
      trial.sums_of(count);
      trial.run(cpu::sum, gpu::sum, total, trial.input("values", {count}, -1, 3), terms);
    };
  };
  const int count = check.odd(2100, 3000);
  check.trial("256 values", adding(256, Terms::values));
  check.trial(concat("the squares of ", count, " values"), adding(count, Terms::squares));
  check.trial("one value", adding(1, Terms::values));
  check.timed("the squares of 67 million values", adding(1 << 26, Terms::squares));
}
