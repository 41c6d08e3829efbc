#include <numeric>

#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void weigh(Context&, Tensor total, Tensor weights);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context&, Tensor total, Tensor weights) {
    total.ints()[0] = std::accumulate(weights.ints(), weights.ints() + weights.count(), 0);
  };
  const auto weighing = [=](int64_t n) {
    return [=](Trial& trial) {
      if (n > 1000) trial.at_most(Cost::atomics, n / 16 + 256);  // and a last block's worth
      const Tensor total = trial.output("total", {1}, Type::i32);
      trial.run(reference, exercise::weigh, total, trial.ids("weights", {n}, 30));
    };
  };
  for (const int n : {check.odd(9000, 12000), 37}) check.trial(concat("n = ", n), weighing(n));
  check.timed("n = 17 million", weighing(1 << 24));
}
