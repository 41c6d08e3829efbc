#include "06_llama/versions.hpp"
#include "tools/course/harness/check.hpp"

void pop::course::specify(Check& check) {
  const auto gating = [](int64_t count, float low, float high) {
    return [=](Trial& trial) {
      trial.sums_of(4);
      if (high > 88) trial.advise("From 89 on, expf gives infinity.");
      const Tensor gate = trial.input("gate", {count}, low, high), up = trial.input("up", {count});
      trial.run(cpu::swiglu, gpu::swiglu, trial.output("out", {count}), gate, up);
    };
  };
  const int count = check.odd(600, 760);
  check.trial("256 numbers", gating(256, -3, 3));
  check.trial(concat(count, " numbers"), gating(count, -6, 6));
  check.trial("gates as far out as 100", gating(501, -100, 100));
  check.timed("25 million numbers", gating(int64_t{16384} * 1536, -3, 3));
}
