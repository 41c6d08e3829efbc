#include "05_gpt_mini/gelu.hpp"
#include "05_gpt_mini/versions.hpp"
#include "tools/course/harness/check.hpp"

void pop::course::specify(Check& check) {
  const auto bending = [](int64_t count, float largest) {
    return [=](Trial& trial) {
      const Tensor in = trial.input("in", {count}, -largest, largest);
      trial.run(cpu::gelu, gpu::gelu, trial.output("out", {count}), in);
    };
  };
  const int count = check.odd(600, 760);
  check.trial("256 numbers", bending(256, 3));
  check.trial(concat(count, " numbers"), bending(count, 5));
  check.trial("numbers as far out as 100", bending(33, 100));
  check.timed("25 million numbers", bending(int64_t{8192} * 3072, 3));
}
