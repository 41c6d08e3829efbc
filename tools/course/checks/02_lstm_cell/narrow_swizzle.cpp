#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void widen_transposed(Context&, Tensor out, Tensor in);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context&, Tensor out, Tensor in) {
    copy(out, view(download(in.transposed())));
  };
  const int rows = check.odd(35, 61), columns = 8 * check.odd(5, 7);
  check.trial(concat("a matrix of ", rows, " x ", columns), [=](Trial& trial) {
    trial.advise("Each chunk needs a place of its own, and each eight rows need all 32 banks.");
    trial.at_most(Cost::bank_conflicts, 0);
    const Tensor in = trial.input("in", {rows, columns}, Type::bf16);
    trial.run(reference, exercise::widen_transposed, trial.output("out", {columns, rows}), in);
  });
}
