#include "03_training_loop/loss.hpp"
#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void mean_loss(Context&, Tensor mean, Tensor losses, Tensor targets);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context&, Tensor mean, Tensor losses, Tensor targets) {
    double sum = 0, counted = 0;
    for (int64_t i = 0; i < losses.count(); ++i) {
      sum += losses.floats()[i];
      counted += targets.ints()[i] != masked;
    }
    *mean.floats() = counted > 0 ? sum / counted : 0;
  };
  const auto sentences = [=](int count, int shortest, int longest) {
    return [=](Trial& trial) {
      std::vector<float> losses = trial.random(1).uniforms(count * 24, 1, 3);
      std::vector<int> targets = trial.random(2).integers(count * 24, 5);
      for (int i = 0; i < count * 24; ++i) {
        if (i % 24 < shortest + trial.random(3).below(i / 24, longest - shortest + 1)) continue;
        losses[i] = 0;
        targets[i] = masked;
      }
      const Tensor mean = trial.output("mean", {1}),
                   each = trial.input("losses", {count, 24}, losses);
      trial.sums_of(count * 24);
      trial.run(reference, exercise::mean_loss, mean, each,
                trial.ids("targets", {count, 24}, targets));
    };
  };
  check.trial("8 sentences that need no padding", sentences(8, 24, 24));
  check.trial("sentences of 3 to 12 tokens, padded to 24", sentences(check.odd(5, 11), 3, 12));
  check.trial("nothing but padding", sentences(1, 0, 0));
}
