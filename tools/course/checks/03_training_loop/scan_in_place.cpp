#include <numeric>

#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void sentence_ends(Context&, Tensor ends, Tensor lengths);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context&, Tensor ends, Tensor lengths) {
    for (int64_t text = 0; text < ends.size(0); ++text) {
      const int* first = lengths[text].ints();
      std::partial_sum(first, first + ends.size(1), ends[text].ints());
    }
  };
  for (const int n : {128, check.odd(67, 125)}) {
    check.trial(concat("3 texts of ", n, " sentences"), [=](Trial& trial) {
      trial.at_most(Cost::loads, int64_t{3} * n);
      const Tensor lengths = trial.ids("lengths", {3, n}, 40);
      trial.run(reference, exercise::sentence_ends, trial.output("ends", {3, n}, Type::i32),
                lengths);
    });
  }
}
