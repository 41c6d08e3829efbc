#include "00_popcorn/scale.hpp"
#include "00_popcorn/versions.hpp"
#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void pop_on_the_card(float* corn, int n);
}

void pop::course::specify(Check& check) {
  for (const int n : {check.odd(600, 1000), 1}) {
    check.trial(concat(n, " kernels of corn"), [=](Trial& trial) {
      std::vector<float> corn = trial.random().uniforms(n);
      trial.run([&](Context& context) { cpu::scale(context, view(corn), 42, 0); },
                [&](Context&) { exercise::pop_on_the_card(corn.data(), n); });
      trial.result("corn", corn);
    });
  }
}
