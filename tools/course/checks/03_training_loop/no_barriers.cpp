#include <numeric>

#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void normalise_rows(Context&, Tensor table);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context&, Tensor table) {
    for (int64_t row = 0; row < table.size(0); ++row) {
      float* x = table[row].floats();
      const float sum = std::accumulate(x, x + table.size(1), 0.0f);
      for (int64_t j = 0; j < table.size(1); ++j) x[j] /= sum;
    }
  };
  const auto normalising = [=](int64_t rows, int64_t columns) {
    return [=](Trial& trial) {
      trial.sums_of(columns);
      trial.at_most(Cost::barriers, 0);
      trial.at_most(Cost::sectors, rows * columns);  // a thread for each row takes twice that
      trial.run(reference, exercise::normalise_rows, trial.updated("table", {rows, columns}, 1, 9));
    };
  };
  const int rows = check.odd(11, 19);
  for (const int columns : {27, check.odd(131, 171)}) {
    check.trial(concat(rows, " rows of ", columns), normalising(rows, columns));
  }
  check.timed("a million rows of 27", normalising(1 << 20, 27));
}
