#include "01_embedding/negative_sampling.hpp"
#include "01_embedding/versions.hpp"
#include "tools/course/harness/check.hpp"

void pop::course::specify(Check& check) {
  const auto judging = [](int64_t examples, int64_t count, int64_t width) {
    return [=](Trial& trial) {
      trial.sums_of(count * width);
      const Shape centres{examples, width}, candidates{examples, count, width};
      const WordRows vectors{trial.input("centres", centres),
                             trial.input("candidates", candidates)};
      const Tensor losses = trial.output("losses", {examples});
      const WordRows gradients{trial.output("d_centres", centres),
                               trial.output("d_candidates", candidates)};
      trial.run(cpu::negative_sampling, gpu::negative_sampling, losses, gradients, vectors);
    };
  };
  const int examples = check.odd(9, 15), width = check.odd(33, 45);
  check.trial("8 examples, no negatives and width 32", judging(8, 1, 32));
  check.trial(concat(examples, " examples, 4 negatives and width ", width),
              judging(examples, 5, width));
  check.trial("3 examples, 2 negatives and width 5", judging(3, 3, 5));
  check.timed("16,384 examples, 5 negatives and width 128", judging(16384, 6, 128));
}
