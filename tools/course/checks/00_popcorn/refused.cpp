#include <algorithm>

#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void mirror(Context&, Tensor corn);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context&, Tensor corn) {
    for (int64_t row = 0; row < corn.size(0); ++row) {
      std::reverse(corn[row].floats(), corn[row].floats() + corn.size(1));
    }
  };
  const auto mirroring = [&](int rows, int width) {
    check.trial(concat("a pan of ", rows, " x ", width), [=](Trial& trial) {
      trial.run(reference, exercise::mirror, trial.updated("corn", {rows, width}));
    });
  };
  mirroring(3, check.odd(300, 500));
  mirroring(1, check.odd(13'000, 15'000));
}
