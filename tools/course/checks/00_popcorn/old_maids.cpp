#include "00_popcorn/scale.hpp"
#include "00_popcorn/versions.hpp"
#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void pop_bag(Context&, Tensor corn);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context& context, Tensor corn) { cpu::scale(context, corn, 42, 0); };
  for (const int n : {1024, check.odd(600, 1000), 1}) {
    check.trial(concat("a bag of ", n), [=](Trial& trial) {
      trial.run(reference, exercise::pop_bag, trial.updated("corn", {n}));
    });
  }
}
