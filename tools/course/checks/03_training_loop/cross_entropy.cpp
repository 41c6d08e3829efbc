#include <cmath>
#include "03_training_loop/loss.hpp"
#include "03_training_loop/versions.hpp"
#include "tools/course/harness/check.hpp"

void pop::course::specify(Check& check) {
  struct Problem {
    int rows, vocabulary, columns;
    float middle;  // of the logits
    bool masks, gradient;
    float surprise = 0;  // how far the first row's target lies below the other logits
  };
  const auto on = [](Problem p) {
    return [=](Trial& trial) {
      std::vector<int> targets = trial.random(1).integers(p.rows, p.vocabulary);
      std::vector<float> z =
          trial.random(2).uniforms(p.rows * p.columns, p.middle - 3, p.middle + 3);
      z[targets[0]] -= p.surprise;
      if (p.masks) targets[1] = masked;
      for (size_t i = 0; p.gradient && i < z.size(); ++i) {
        if (static_cast<int>(i % p.columns) >= p.vocabulary || targets[i / p.columns] == masked)
          z[i] = NAN;
      }
      const Tensor losses = trial.output("losses", {p.rows});
      const Tensor logits = trial.updated("logits", {p.rows, p.columns}, z);
      const Tensor ids = trial.ids("targets", {p.rows}, targets);
      const Tensor counted = p.gradient ? trial.input("counted", {1}, 2, 9) : Tensor();
      trial.sums_of(p.vocabulary);
      trial.run(cpu::cross_entropy, gpu::cross_entropy, losses, logits, ids, p.vocabulary, counted);
    };
  };
  const int vocabulary = check.odd(140, 250);
  check.trial("2 rows of 128 logits", on({2, 128, 128, 0, false, true}));
  check.trial(concat(vocabulary, " logits near 200 in rows of 256, and row 1 masked"),
              on({3, vocabulary, 256, 200, true, true}));
  check.trial("5 logits near -200, row 1 masked, and no gradient wanted",
              on({2, 5, 5, -200, true, false}));
  check.trial("a target whose probability, about e^-1000, is too small for a float",
              on({1, 9, 9, 0, false, true, 1000}));
  check.timed("512 rows of 50,257 logits", on({512, 50257, 50304, 0, false, true}));
}
