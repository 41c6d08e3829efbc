#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void distances(Context&, Tensor out, Tensor a, Tensor b);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context&, Tensor out, Tensor a, Tensor b) {
    for (int64_t at = 0; at < out.count(); ++at) {
      const float *from = a[at / b.size(0)].floats(), *to = b[at % b.size(0)].floats();
      double sum = 0;
      for (int64_t p = 0; p < a.size(1); ++p) sum += (from[p] - to[p]) * (from[p] - to[p]);
      out.floats()[at] = sum;
    }
  };
  const auto between = [=](int64_t m, int64_t n, int64_t k, float middle) {
    return [=](Trial& trial) {
      trial.sums_of(k);
      const Tensor a = trial.input("a", {m, k}, middle - 1, middle + 1);
      const Tensor b = trial.input("b", {n, k}, middle - 1, middle + 1);
      trial.run(reference, exercise::distances, trial.output("out", {m, n}), a, b);
    };
  };
  const int m = check.odd(17, 23), n = check.odd(33, 39), k = check.odd(5, 9);
  check.trial("16 rows against 16, of width 4", between(16, 16, 4, 0));
  check.trial(concat(m, " rows against ", n, ", of width ", k), between(m, n, k, 0));
  check.trial(concat(n, " rows against 3, all near 10,000"), between(n, 3, k, 10000));
}
