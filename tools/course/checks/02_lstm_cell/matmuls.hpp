// The trials that both plain matmuls must pass.
#pragma once

#include "02_lstm_cell/matmul.hpp"
#include "02_lstm_cell/versions.hpp"
#include "tools/course/harness/check.hpp"

namespace pop::course {

inline void specify_matmul(Check& check, Matmul* yours, bool shares_loads = false) {
  enum class Plus { nothing, bias, out };
  const auto multiplying = [=](int64_t m, int64_t k, int64_t n, Plus plus, bool views = false) {
    return [=](Trial& trial) {
      trial.sums_of(k);
      if (shares_loads && m == 16) trial.at_most(Cost::loads, 4 * m * k);  // twice what it needs
      const Tensor a = views ? trial.input("a", {k, m}).transposed() : trial.input("a", {m, k});
      const Tensor b = views ? trial.input("b", {n, k}).transposed() : trial.input("b", {k, n});
      const Tensor out =
          plus == Plus::out ? trial.updated("out", {m, n}) : trial.output("out", {m, n});
      const Tensor bias = plus == Plus::bias ? trial.input("plus", {n}) : Tensor();
      trial.run(cpu::matmul, yours, out, a, b, plus == Plus::out ? out : bias);
    };
  };
  const int m = check.odd(3, 9), k = check.odd(17, 23), n = check.odd(17, 21);
  check.trial("two matrices of 16 x 16", multiplying(16, 16, 16, Plus::nothing));
  check.trial(concat(m, " x ", k, " times ", k, " x ", n, ", plus a bias"),
              multiplying(m, k, n, Plus::bias));
  check.trial("transposed views of 19 x 5 and 5 x 3, added to out",
              multiplying(19, 5, 3, Plus::out, true));
  check.timed("two matrices of 2,048 x 2,048", multiplying(2048, 2048, 2048, Plus::nothing));
}

}  // namespace pop::course
