#include "05_gpt_mini/residual.hpp"
#include "05_gpt_mini/versions.hpp"
#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void drop_both_ways(Context&, Tensor out, Tensor d_in, Tensor in, Tensor d_out,
                    const Dropout& dropout);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context& context, Tensor out, Tensor d_in, Tensor in, Tensor d_out,
                            const Dropout& dropout) {
    const Shape shape{in.size(0), 1, in.size(1)};
    cpu::dropout_add(context, out.reshaped(shape), {}, in.reshaped(shape), {}, dropout);
    cpu::dropout_add(context, d_in.reshaped(shape), {}, d_out.reshaped(shape), {}, dropout);
  };
  const int elements = check.odd(131, 171);
  for (const int batch : {1, 3}) {
    check.trial(concat("a batch of ", batch), [=](Trial& trial) {
      const Shape shape{batch, elements};
      const Tensor out = trial.output("out", shape), d_in = trial.output("d_in", shape);
      const Tensor in = trial.input("in", shape), d_out = trial.input("d_out", shape);
      trial.run(reference, exercise::drop_both_ways, out, d_in, in, d_out,
                Dropout{0.4f, trial.random().bits(0)});
    });
  }
}
