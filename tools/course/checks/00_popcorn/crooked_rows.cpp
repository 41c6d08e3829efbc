#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void heat_rows(Context&, Tensor corn, Tensor heat);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context&, Tensor corn, Tensor heat) {
    for (int64_t i = 0; i < corn.count(); ++i) corn.floats()[i] *= heat.floats()[i / corn.size(1)];
  };
  constexpr int rows = 5;
  for (const int width : {64, 1, check.odd(270, 330)}) {
    check.trial(concat(rows, " rows of width ", width), [=](Trial& trial) {
      if (width == 1) trial.advise("A row may end before it reaches a multiple of 16 bytes.");
      trial.at_most(Cost::stores, rows * (width / 4 + 6));
      const Tensor corn = trial.updated("corn", {rows, width});
      trial.run(reference, exercise::heat_rows, corn, trial.input("heat", {rows}, 2, 9));
    });
  }
}
