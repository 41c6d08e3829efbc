#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void halve(Context&, Tensor out, Tensor in);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context&, Tensor out, Tensor in) {
    for (int64_t i = 0; i < out.count(); ++i) {
      out.floats()[i] = (in.floats()[2 * i] + in.floats()[2 * i + 1]) / 2;
    }
  };
  const auto halving = [=](int64_t n) {
    return [=](Trial& trial) {
      if (n % 4 != 0) trial.advise("The last outputs do not fill a float4. They must go singly.");
      trial.at_most(Cost::loads, n / 2 + 6);
      trial.at_most(Cost::stores, n / 4 + 3);
      const Tensor in = trial.input("in", {2 * n});
      trial.run(reference, exercise::halve, trial.output("out", {n}), in);
    };
  };
  for (const int n : {1024, 3, check.odd(1100, 1500)}) check.trial(concat("n = ", n), halving(n));
  check.timed("n = 34 million", halving(1 << 25));
}
