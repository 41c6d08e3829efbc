#include "00_popcorn/scale.hpp"
#include "00_popcorn/versions.hpp"
#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void pop_in_small_pan(Context&, Tensor corn, int blocks, int threads);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context& context, Tensor corn, int, int) {
    cpu::scale(context, corn, 42, 0);
  };
  const auto popping = [=](int64_t n, int blocks, int threads) {
    return [=](Trial& trial) {
      trial.run(reference, exercise::pop_in_small_pan, trial.updated("corn", {n}), blocks, threads);
    };
  };
  const int n = check.odd(600, 1000);
  check.trial(concat("n = ", n, " and one block of 64"), popping(n, 1, 64));
  check.trial(concat("n = ", n, " and three blocks of 96"), popping(n, 3, 96));
  check.trial("n = 5 and four blocks of 32", popping(5, 4, 32));
  check.timed("n = 67 million and 1,024 blocks of 256", popping(1 << 26, 1024, 256));
}
