#include <numeric>

#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void running_totals(Context&, Tensor totals, Tensor p);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context&, Tensor totals, Tensor p) {
    for (int64_t row = 0; row < p.size(0); ++row) {
      std::partial_sum(p[row].floats(), p[row].floats() + p.size(1), totals[row].floats());
    }
  };
  const int64_t rows = check.odd(5, 7);
  const auto scanning = [&](int columns, const char* advice) {
    check.trial(concat(rows, " rows of ", columns), [=](Trial& trial) {
      trial.advise(advice);
      trial.sums_of(columns);
      trial.at_most(Cost::barriers, 0);
      trial.at_most(Cost::loads, rows * columns);
      trial.at_most(Cost::sectors, rows * columns / 2);
      const Tensor p = trial.input("p", {rows, columns}, 0, 1);
      trial.run(reference, exercise::running_totals, trial.output("totals", {rows, columns}), p);
    });
  };
  scanning(32, "In each round, a lane adds only if there is a lane that far below it.");
  scanning(96, "Each piece of 32 starts from the total of all the pieces before it, once.");
  scanning(check.odd(101, 125), "The last piece is not full, yet all lanes must shuffle.");
}
