// A tuned version has its own copy of the maths, so it would not follow an edit of the plain one.
// Before their first use, we therefore hold the tuned versions to the plain ones on a small
// problem, in fp32. An operation whose tuned versions disagree steps aside: its plain version runs
// from then on, one line says so, and the others stay fast.
#pragma once

#include <functional>

#include "03_training_loop/trainer/optimizers.hpp"
#include "03_training_loop/versions.hpp"

namespace pop::fast {

struct Result {
  std::vector<float> values;
  double most_error = 1e-4;  // ten times what rounding explains, or more
};
using Results = std::vector<Result>;
using Trial = std::function<Results(Context&)>;

// Runs the trial on contexts like this one, and adds to its `stepped_aside`.
void hold_to_plain(Context& context, const Trial& trial);

}  // namespace pop::fast
