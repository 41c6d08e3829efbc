#include "04_attention/positions.hpp"

#include "04_attention/versions.hpp"
#include "tools/course/harness/check.hpp"

void pop::course::specify(Check& check) {
  const auto adding = [](int batch, int length, int width, int offset) {
    return [=](Trial& trial) {
      const Tensor x = trial.updated("x", {batch, length, width});
      const Tensor table = trial.input("table", {length + 5, width});
      trial.run(cpu::add_positions, gpu::add_positions, x, table, Offset{offset});
    };
  };
  const int length = check.odd(7, 13);
  check.trial("one sequence of 8 tokens, 32 wide", adding(1, 8, 32, 0));
  check.trial(concat("3 sequences of ", length, " tokens, 19 wide"), adding(3, length, 19, 0));
  check.trial("2 tokens at an offset of 4", adding(2, 2, 5, 4));
  check.timed("32 sequences of 1,024 tokens, 768 wide", adding(32, 1024, 768, 0));
}
