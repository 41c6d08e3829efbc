#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void transpose_boxes(Context&, Tensor out, Tensor in);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context&, Tensor out, Tensor in) {
    copy(out, view(download(in.transposed())));
  };
  const auto transposing = [&](int rows, int columns, const char* advice) {
    check.trial(concat("a matrix of ", rows, " x ", columns), [=](Trial& trial) {
      trial.advise(advice);
      const Tensor in = trial.input("in", {rows, columns}, Type::bf16);
      trial.at_least(Cost::tma_bytes, in.bytes());
      trial.run(reference, exercise::transpose_boxes, trial.output("out", {columns, rows}), in);
    });
  };
  transposing(64, 64, "If just one element in eight is right, the swizzle is not undone.");
  transposing(check.odd(67, 79), 8 * check.odd(9, 11),
              "load_box takes the row first. A box at the edge has as many bytes as any other.");
}
