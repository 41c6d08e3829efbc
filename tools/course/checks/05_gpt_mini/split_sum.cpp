#include <algorithm>

#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void split_layer(Context&, Tensor out, Tensor x, Tensor w, Tensor bias);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context&, Tensor out, Tensor x, Tensor w, Tensor bias) {
    for (int64_t j = 0; j < out.count(); ++j) {
      float sum = bias.floats()[j];
      for (int64_t i = 0; i < x.count(); ++i) sum += x.floats()[i] * w[i].floats()[j];
      out.floats()[j] = std::max(sum, 0.0f);
    }
  };
  const int k = check.odd(131, 151), n = check.odd(67, 79);
  const auto layer = [&](const char* name, float lowest, const char* advice) {
    check.trial(concat("k = ", k, ", n = ", n, name), [=](Trial& trial) {
      trial.advise(advice);
      trial.sums_of(k);
      const Tensor x = trial.input("x", {k}, lowest, 1), w = trial.input("w", {k, n}, lowest, 1);
      const Tensor bias = trial.input("bias", {n}, lowest, 1);
      trial.run(reference, exercise::split_layer, trial.output("out", {n}), x, w, bias);
    });
  };
  layer(" and only positive numbers", 0, "ReLU changes nothing here. How often is the bias added?");
  layer(" and numbers of both signs", -1, "A part of a sum may be negative when the whole is not.");
}
