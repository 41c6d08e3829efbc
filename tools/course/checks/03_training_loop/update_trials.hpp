// The trials that both optimisers go through.
#pragma once

#include "03_training_loop/optimizer.hpp"
#include "tools/course/harness/check.hpp"

namespace pop::course {

inline void specify_updates(Check& check, UpdateRule* reference, UpdateRule* yours,
                            bool with_means) {
  const auto step = [=](int64_t count, float squared_norm) {
    return [=](Trial& trial) {
      Update update;
      update.masters = update.values = trial.updated("weights", {count});
      if (with_means) {
        update.means = trial.updated("means", {count});
        update.squares = trial.updated("squares", {count}, 0.01f, 1);
      }
      update.gradients = trial.updated("gradients", {count});
      update.decaying = count / 2;
      update.squared_norm = trial.input("squared_norm", {1}, std::vector<float>{squared_norm});
      const float lr = 0.3f + trial.random().uniform(0);
      update.settings = trial.input("settings", {8}, {lr, 2, 0.2f, 0.05f, 0.1f, 0.02f, 3.7f, 17});
      trial.sums_of(16);
      trial.run(*reference, *yours, update);
    };
  };
  const int count = check.odd(300, 500);
  check.trial("512 weights", step(512, 1));
  check.trial(concat(count, " weights, and a gradient that must be clipped"), step(count, 25));
  check.trial("a gradient whose norm is infinite", step(5, INFINITY));
  check.timed("16 million weights", step(1 << 24, 25));
}

}  // namespace pop::course
