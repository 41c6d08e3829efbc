#include "00_popcorn/tally.hpp"

#include "00_popcorn/versions.hpp"
#include "tools/course/harness/check.hpp"

void pop::course::specify(Check& check) {
  const auto counting = [](int64_t n) {
    return [=](Trial& trial) {
      std::vector<float> corn = trial.random().uniforms(n);
      corn[0] = corn[n - 1] = 0.25f;  // just popped
      trial.run(cpu::tally, gpu::tally, trial.output("total", {1}, Type::i32),
                trial.input("corn", {n}, corn), 0.25f);
    };
  };
  for (const int n : {256, check.odd(600, 1000), 1}) check.trial(concat("n = ", n), counting(n));
  check.timed("n = 67 million", counting(1 << 26));
}
