#include "04_attention/positions.hpp"
#include "04_attention/versions.hpp"
#include "tools/course/harness/check.hpp"

void pop::course::specify(Check& check) {
  const auto summing = [](int batch, int length, int width) {
    return [=](Trial& trial) {
      trial.sums_of(batch);
      const Tensor d_table = trial.updated("d_table", {length + 2, width});
      trial.run(cpu::add_positions_backward, gpu::add_positions_backward, d_table,
                trial.input("d_x", {batch, length, width}));
    };
  };
  const int length = check.odd(15, 21);
  check.trial("one sequence of 8 tokens, 32 wide", summing(1, 8, 32));
  check.trial(concat("5 sequences of ", length, " tokens, 19 wide"), summing(5, length, 19));
  check.timed("32 sequences of 1,024 tokens, 768 wide", summing(32, 1024, 768));
}
