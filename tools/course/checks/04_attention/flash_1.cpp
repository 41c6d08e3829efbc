#include <cmath>

#include "tools/course/harness/check.hpp"

namespace pop::exercise::flash_1 {
void find_log_sums(Context&, Tensor log_sums, Tensor scores);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context&, Tensor log_sums, Tensor scores) {
    for (int64_t row = 0; row < scores.size(0); ++row) {
      double sum = 0;  // a double does not overflow for any score of these trials
      for (const double score : download(scores[row])) sum += std::exp(score);
      log_sums.floats()[row] = static_cast<float>(std::log(sum));
    }
  };
  const auto add = [&](int64_t rows, int64_t columns, float middle) {
    check.trial(concat(rows, " rows of ", columns, " scores near ", middle), [=](Trial& trial) {
      trial.sums_of(columns);
      trial.at_most(Cost::loads, rows * columns);
      const Tensor scores = trial.input("scores", {rows, columns}, middle - 8, middle + 8);
      trial.run(reference, exercise::flash_1::find_log_sums, trial.output("log_sums", {rows}),
                scores);
    });
  };
  add(check.odd(5, 7), check.odd(201, 251), 0);
  add(3, check.odd(3, 9), 0);
  add(2, check.odd(65, 95), 200);
  add(2, check.odd(17, 31), -200);
}
