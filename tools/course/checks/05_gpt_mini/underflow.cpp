#include "common/f16.hpp"
#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void scaled_backward(Context&, Tensor gradients, Tensor scaled, Tensor probabilities, float tokens,
                     float scale);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context&, Tensor gradients, Tensor scaled, Tensor probabilities,
                            float tokens, float scale) {
    for (int64_t i = 0; i < gradients.count(); ++i) {
      const uint16_t stored = to_f16(probabilities.floats()[i] / tokens * scale);
      scaled.as<uint16_t>()[i] = stored;
      gradients.floats()[i] = from_f16(stored) / scale;
    }
  };
  const int n = check.odd(300, 500);
  for (const int power : {15, 20}) {
    check.trial(concat("8,192 tokens and a scale of 2^", power), [=](Trial& trial) {
      if (power > 15) trial.advise("This scale is itself too large for fp16.");
      trial.exactly();  // both factors are powers of two
      const Tensor probabilities = trial.input("probabilities", {n}, 1e-5f, 1e-4f);
      const Tensor scaled = trial.output("scaled", {n}, Type::f16);
      trial.run(reference, exercise::scaled_backward, trial.output("gradients", {n}), scaled,
                probabilities, 8192.0f, static_cast<float>(1 << power));
    });
  }
}
