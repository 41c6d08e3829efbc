#include "00_popcorn/scale.hpp"

#include "00_popcorn/versions.hpp"
#include "tools/course/harness/check.hpp"

void pop::course::specify(Check& check) {
  const auto popping = [](int64_t n, float factor, int block_size) {
    return [=](Trial& trial) {
      trial.run(cpu::scale, gpu::scale, trial.updated("corn", {n}), factor, block_size);
    };
  };
  const int n = check.odd(600, 1000);
  check.trial("1,024 kernels of corn in blocks of 256", popping(1024, 42, 256));
  check.trial(concat(n, " kernels of corn in blocks of 96, times 3"), popping(n, 3, 96));
  check.trial("one kernel of corn", popping(1, 42, 32));
  check.timed("67 million kernels of corn", popping(1 << 26, -1, 256));
}
