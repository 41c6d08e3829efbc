#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void add_adapters(Context&, Tensor out, Tensor in, Tensor a, Tensor b, Tensor chosen);
}

void pop::course::specify(Check& check) {
  // As a merged adapter would do it: each element of B A, and then its product with the input.
  const auto reference = [](Context&, Tensor out, Tensor in, Tensor a, Tensor b, Tensor chosen) {
    const int64_t inputs = in.size(1), outputs = out.size(1), rank = a.size(1);
    for (int64_t text = 0; text < out.size(0); ++text) {
      const int adapter = chosen.ints()[text];
      if (adapter < 0) continue;
      const float *down = a[adapter].floats(), *up = b[adapter].floats(), *x = in[text].floats();
      for (int64_t o = 0; o < outputs; ++o) {
        double sum = 0;
        for (int64_t i = 0; i < inputs; ++i) {
          double update = 0;
          for (int64_t r = 0; r < rank; ++r) update += up[o * rank + r] * down[r * inputs + i];
          sum += update * x[i];
        }
        out[text].floats()[o] += static_cast<float>(sum);
      }
    }
  };
  const auto adapting = [=](const std::vector<int>& chosen, int64_t inputs, int64_t outputs,
                            int64_t rank) {
    return [=](Trial& trial) {
      const auto texts = static_cast<int64_t>(chosen.size());
      trial.sums_of(inputs * rank);
      // Room for loading `chosen` and both factors anew for each multiplication.
      trial.at_most(Cost::loads, texts * (3 * (rank + 1) * (inputs + outputs) + 1024));
      const Tensor out = trial.updated("out", {texts, outputs});
      const Tensor in = trial.input("in", {texts, inputs});
      const Tensor a = trial.input("a", {3, rank, inputs}),
                   b = trial.input("b", {3, outputs, rank});
      trial.run(reference, exercise::add_adapters, out, in, a, b,
                trial.ids("chosen", {texts}, chosen));
    };
  };
  const int inputs = check.odd(33, 63), outputs = check.odd(257, 299), rank = check.odd(9, 13);
  check.trial("one text, 32 inputs, 8 outputs and rank 2", adapting({0}, 32, 8, 2));
  check.trial(concat("the adapters 2, -1 and 1, ", inputs, " inputs, ", outputs,
                     " outputs and rank ", rank),
              adapting({2, -1, 1}, inputs, outputs, rank));
  check.trial("300 inputs, 5 outputs and rank 32", adapting({1}, 300, 5, 32));
}
