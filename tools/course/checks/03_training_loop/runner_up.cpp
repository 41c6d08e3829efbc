#include <algorithm>

#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void top_two(Context&, Tensor top, Tensor logits);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context&, Tensor top, Tensor logits) {
    for (int64_t row = 0; row < logits.size(0); ++row) {
      const float* z = logits[row].floats();
      float* two = top[row].floats();
      std::partial_sort_copy(z, z + logits.size(1), two, two + 2, std::greater<>());
    }
  };
  const int rows = check.odd(5, 9), columns = check.odd(101, 151);
  // The best two are planted `apart` columns from each other, and differ by `lead`.
  const auto ranking = [&](const char* name, int apart, float lead, const char* advice) {
    check.trial(concat(rows, " rows of ", columns, ", ", name), [=](Trial& trial) {
      trial.advise(advice);
      trial.at_most(Cost::barriers, 0);
      trial.at_most(Cost::loads, int64_t{rows} * columns);
      trial.at_most(Cost::sectors, int64_t{rows} * columns / 3);
      std::vector<float> logits = trial.random().uniforms(int64_t{rows} * columns, -9, -3);
      for (int row = 0; row < rows; ++row) {
        const int64_t best = int64_t{row} * columns + trial.random(1).below(row, columns - apart);
        logits[best] = trial.random(2).uniform(row) - 2;
        logits[best + apart] = logits[best] - lead;
      }
      const Tensor top = trial.output("top", {rows, 2});
      trial.run(reference, exercise::top_two, top, trial.input("logits", {rows, columns}, logits));
    });
  };
  ranking("all negative", 17, 0.5f, "The second best may be the best of another lane.");
  ranking("with the best two in one lane", 64, 0.5f, "Both of a lane's numbers must travel.");
  ranking("with a tie for the first place", 5, 0, "A logit that equals the best is the second.");
  check.trial("3 rows of 2", [=](Trial& trial) {
    trial.advise("A lane that has no logit must still take part in the shuffles.");
    const Tensor top = trial.output("top", {3, 2});
    trial.run(reference, exercise::top_two, top, trial.input("logits", {3, 2}));
  });
}
