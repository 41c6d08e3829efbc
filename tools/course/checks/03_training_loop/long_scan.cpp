#include <numeric>

#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void document_starts(Context&, Tensor starts, Tensor lengths);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context&, Tensor starts, Tensor lengths) {
    std::exclusive_scan(lengths.ints(), lengths.ints() + lengths.count(), starts.ints(), 0);
  };
  const auto scanning = [&](int64_t n, const char* advice) {
    check.trial(concat(n, " documents"), [=](Trial& trial) {
      trial.advise(advice);
      trial.at_most(Cost::loads, 4 * n);
      trial.at_most(Cost::launches, 8);
      const Tensor lengths = trial.ids("lengths", {n}, 1000);
      trial.run(reference, exercise::document_starts, trial.output("starts", {n}, Type::i32),
                lengths);
    });
  };
  scanning(check.odd(17, 31), "One block needs nothing added.");
  scanning(check.odd(101, 125), "A block lacks the totals of all blocks before it, not its own.");
  scanning(check.odd(1101, 1301), "Here even the blocks' totals are too many for one block.");
}
