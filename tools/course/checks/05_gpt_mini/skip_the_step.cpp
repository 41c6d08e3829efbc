#include <algorithm>
#include <cmath>

#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void guarded_step(Context&, Tensor weights, Tensor overflowed, Tensor gradients, float rate,
                  float scale);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context&, Tensor weights, Tensor overflowed, Tensor gradients,
                            float rate, float scale) {
    const std::vector<float> g = download(gradients);
    const bool finite = std::all_of(g.begin(), g.end(), [](float x) { return std::isfinite(x); });
    overflowed.ints()[0] = !finite;
    for (size_t i = 0; finite && i < g.size(); ++i) weights.floats()[i] -= rate * g[i] / scale;
  };
  const int n = check.odd(600, 900);
  const auto stepping = [&](const char* name, float planted, const char* advice) {
    check.trial(concat(n, " gradients, of which one is ", name), [=](Trial& trial) {
      trial.advise(advice);
      std::vector<float> values = trial.random().uniforms(n, -30'000, 30'000);
      values[trial.random(1).below(0, n)] = planted;
      const Tensor gradients = trial.input("gradients", {n}, Type::f16, values);
      const Tensor overflowed = trial.output("overflowed", {1}, Type::i32);
      trial.run(reference, exercise::guarded_step, trial.updated("weights", {n}), overflowed,
                gradients, 0.5f, 131'072.0f);
    });
  };
  stepping("65,504", 65'504, "That is still finite. The scale, 2^17, does not fit into fp16.");
  stepping("infinite", INFINITY, "The whole step is skipped, not just that weight's.");
  stepping("minus infinity", -INFINITY, "A gradient can overflow in either direction.");
  stepping("NaN", NAN, "Infinity minus infinity is NaN, so an overflow often arrives as one.");
}
