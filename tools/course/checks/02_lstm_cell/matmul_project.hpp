// The trials of the matmul project's steps.
#pragma once

#include "02_lstm_cell/versions.hpp"
#include "tools/course/harness/check.hpp"
#include "tools/course/projects/matmul.hpp"

namespace pop::course {

class MatmulTrials {
 public:
  using Limits = std::function<void(Trial&, int64_t multiply_adds)>;

  MatmulTrials(Check& check, exercise::MatmulStep step) : check_(check), step_(step) {
    check.timed("two matrices of 2,048 x 2,048", multiplying(2048, 2048, 2048, {}));
  }

  void add(int64_t m, int64_t k, int64_t n, const Limits& limits = {}) {
    check_.trial(concat(m, " x ", k, " times ", k, " x ", n), multiplying(m, k, n, limits));
  }

 private:
  std::function<void(Trial&)> multiplying(int64_t m, int64_t k, int64_t n,
                                          const Limits& limits) const {
    const auto reference = [](Context& context, Tensor out, Tensor a, Tensor b) {
      cpu::matmul(context, out, upload(context, download(a), a.shape),
                  upload(context, download(b), b.shape), {});
    };
    return [=, step = step_](Trial& trial) {
      trial.sums_of(step.type == Type::f32 ? k : 16 * k);  // tensor cores cut their sums short
      if (limits) limits(trial, m * k * n);
      const Tensor a = trial.input("a", {m, k}, step.type), b = trial.input("b", {k, n}, step.type);
      trial.run(reference, step.multiply, trial.output("out", {m, n}), a, b);
    };
  }

  Check& check_;
  exercise::MatmulStep step_;
};

}  // namespace pop::course
