#include "tools/course/harness/check.hpp"

namespace pop::exercise {
int cook(Context&, Tensor bowl, Tensor corn, Tensor butter);
}

void pop::course::specify(Check& check) {
  const int n = check.odd(600, 1000);
  check.trial(concat("n = ", n), [=](Trial& trial) {
    trial.advise(
        "The popping and the melting must both be free to start at once. A stream waits for all\n"
        "that came before the event's record, so mind where each record stands.");
    const Tensor corn = trial.updated("corn", {n}), butter = trial.updated("butter", {n});
    const Tensor bowl = trial.output("bowl", {n});
    int at_once = 0;
    const auto reference = [&](Context&) {
      for (int i = 0; i < n; ++i) {
        corn.floats()[i] *= 42;
        butter.floats()[i] += 30;
        bowl.floats()[i] = corn.floats()[i] + butter.floats()[i];
      }
      at_once = 2;
    };
    trial.run(reference,
              [&](Context& context) { at_once = exercise::cook(context, bowl, corn, butter); });
    trial.result("kernels that can start at once", concat(at_once));
  });
}
