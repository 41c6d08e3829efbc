#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void add_batches(float* total, const float* batches, int count, int n);
}

void pop::course::specify(Check& check) {
  const int n = check.odd(300, 500);
  for (const int count : {2, check.odd(5, 7)}) {
    check.trial(concat(count, " batches of ", n), [=](Trial& trial) {
      if (count > 2) trial.advise("From the third batch on, a pan is used a second time.");
      trial.sums_of(count);
      const std::vector<float> batches = trial.random().uniforms(int64_t{count} * n);
      std::vector<float> total(n);
      const auto reference = [&](Context&) {
        for (int i = 0; i < count * n; ++i) total[i % n] += batches[i];
      };
      trial.run(reference,
                [&](Context&) { exercise::add_batches(total.data(), batches.data(), count, n); });
      trial.result("total", total);
    });
  }
}
