#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void squared_relu(Context&, Tensor out, Tensor in);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context&, Tensor out, Tensor in) {
    std::vector<float> values = download(in);
    for (float& x : values) x = x > 0 ? x * x : 0;
    copy(out, view(values));
  };
  const auto squaring = [=](int64_t n) {
    return [=](Trial& trial) {
      trial.exactly();
      trial.at_most(Cost::loads, n / 8 + 7);
      trial.at_most(Cost::stores, n / 8 + 7);
      const Tensor in = trial.input("in", {n}, Type::bf16);
      trial.run(reference, exercise::squared_relu, trial.output("out", {n}, Type::bf16), in);
    };
  };
  for (const int n : {1024, 5, check.odd(1100, 1500)}) check.trial(concat("n = ", n), squaring(n));
  check.timed("n = 34 million", squaring(1 << 25));
}
