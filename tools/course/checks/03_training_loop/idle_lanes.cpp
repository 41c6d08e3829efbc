#include <algorithm>

#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void subtract_largest(Context&, Tensor scores);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context&, Tensor scores) {
    for (int64_t row = 0; row < scores.size(0); ++row) {
      float* x = scores[row].floats();
      const float largest = *std::max_element(x, x + scores.size(1));
      for (int64_t j = 0; j < scores.size(1); ++j) x[j] -= largest;
    }
  };
  const int rows = check.odd(5, 11), length = check.odd(17, 29);
  const auto subtracting = [=](int columns, float highest) {
    return [=](Trial& trial) {
      if (highest < 0) trial.advise("What an idle lane brings must lose against any score.");
      const Tensor scores = trial.updated("scores", {rows, columns}, highest - 9, highest);
      trial.run(reference, exercise::subtract_largest, scores);
    };
  };
  check.trial(concat(rows, " rows of 32"), subtracting(32, 8));
  check.trial(concat(rows, " rows of ", length), subtracting(length, 8));
  check.trial(concat(rows, " rows of ", length, " negative scores"), subtracting(length, -2));
}
