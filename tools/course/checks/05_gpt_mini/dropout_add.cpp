#include "05_gpt_mini/residual.hpp"
#include "05_gpt_mini/versions.hpp"
#include "tools/course/harness/check.hpp"

void pop::course::specify(Check& check) {
  const auto adding = [](Shape shape, float rate, bool whole) {
    return [=](Trial& trial) {
      const Dropout dropout{rate, trial.random().bits(0)};
      const Tensor stream = whole ? trial.input("stream", shape) : Tensor();
      const Tensor bias = whole ? trial.input("bias", {shape.sizes[2]}) : Tensor();
      const Tensor branch = trial.input("branch", shape), sum = trial.output("sum", shape);
      trial.run(cpu::dropout_add, gpu::dropout_add, sum, stream, branch, bias, dropout);
    };
  };
  const Shape odd{3, check.odd(5, 9), check.odd(33, 45)};
  check.trial("one sequence and no dropout", adding({1, 8, 32}, 0, true));
  check.trial("one sequence and dropout", adding({1, 8, 32}, 0.3f, true));
  check.trial(concat("[batch, length, width] = ", odd), adding(odd, 0.3f, true));
  check.trial("neither a stream nor a bias", adding({2, 3, 5}, 0.5f, false));
  check.timed("8,192 tokens of width 768", adding({8, 1024, 768}, 0.1f, true));
}
