#include <climits>

#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void multiply_one_token(Context&, Tensor out, Tensor w, Tensor w_scales, Tensor x, Tensor x_scales);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context&, Tensor out, Tensor w, Tensor w_scales, Tensor x,
                            Tensor x_scales) {
    for (int64_t row = 0; row < out.count(); ++row) {
      const int8_t *weights = w[row].as<int8_t>(), *inputs = x.as<int8_t>();
      const float *own = w_scales[row].floats(), *shared = x_scales.floats();
      double total = 0;
      for (int64_t i = 0; i < 4 * x.count(); ++i) {
        total += double{own[i / 64]} * shared[i / 64] * weights[i] * inputs[i];
      }
      out.floats()[row] = static_cast<float>(total);
    }
  };
  const auto multiplying = [=](int64_t outputs, int64_t inputs) {
    return [=](Trial& trial) {
      const int64_t quads = inputs / 4, groups = inputs / 64;
      trial.sums_of(inputs);
      if (outputs > 32) trial.at_most(Cost::sectors, outputs * quads / 2);
      const Tensor out = trial.output("out", {outputs});
      const Tensor w = trial.ids("w", {outputs, quads}, INT_MAX);
      const Tensor w_scales = trial.input("w_scales", {outputs, groups}, 0.001f, 0.01f);
      const Tensor x = trial.ids("x", {quads}, INT_MAX);
      trial.run(reference, exercise::multiply_one_token, out, w, w_scales, x,
                trial.input("x_scales", {groups}, 0.001f, 0.01f));
    };
  };
  const int outputs = check.odd(33, 47);
  check.trial("9 outputs and 64 inputs", multiplying(9, 64));
  check.trial(concat(outputs, " outputs and 576 inputs"), multiplying(outputs, 576));
  check.timed("8,192 outputs and 2,048 inputs", multiplying(8192, 2048));
}
