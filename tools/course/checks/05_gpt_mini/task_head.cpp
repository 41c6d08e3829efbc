#include "02_lstm_cell/versions.hpp"
#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void classify(Context&, Tensor logits, Tensor hidden, Tensor lengths, Tensor weights, Tensor bias);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context& context, Tensor logits, Tensor hidden, Tensor lengths,
                            Tensor weights, Tensor bias) {
    for (int64_t sequence = 0; sequence < lengths.count(); ++sequence) {
      const Tensor last = hidden[sequence].slice(0, lengths.ints()[sequence] - 1, 1);
      cpu::matmul(context, logits.slice(0, sequence, 1), last, weights.transposed(), bias);
    }
  };
  const auto classifying = [=](const std::vector<int>& lengths, int64_t classes, int64_t width) {
    return [=](Trial& trial) {
      const auto batch = static_cast<int64_t>(lengths.size());
      trial.sums_of(width);
      const Tensor hidden = trial.input("hidden", {batch, 6, width});
      const Tensor weights = trial.input("weights", {classes, width});
      const Tensor bias = trial.input("bias", {classes}),
                   logits = trial.output("logits", {batch, classes});
      trial.run(reference, exercise::classify, logits, hidden,
                trial.ids("lengths", {batch}, lengths), weights, bias);
    };
  };
  check.trial("4 texts without padding, and 4 classes", classifying({6, 6, 6, 6}, 4, 32));
  check.trial("texts of 3, 6, 1, 4 and 2 tokens",
              classifying({3, 6, 1, 4, 2}, check.odd(3, 9), check.odd(65, 99)));
}
