#include "02_lstm_cell/gates.hpp"
#include "02_lstm_cell/versions.hpp"
#include "tools/course/harness/check.hpp"

void pop::course::specify(Check& check) {
  const auto stepping = [](int64_t batch, int64_t width) {
    return [=](Trial& trial) {
      const Shape state{batch, width}, blocks{batch, 4, width};
      trial.sums_of(64);
      const Tensor sums = trial.input("sums", blocks, -3, 3);
      const Tensor before = trial.input("cell_before", state, -2, 2);
      const Tensor d_sums = trial.output("d_sums", blocks),
                   d_output = trial.input("d_output", state);
      const LstmState d_state{trial.input("d_hidden", state), trial.updated("d_cell", state)};
      trial.run(cpu::gates_backward, gpu::gates_backward, d_sums, d_state, d_output, sums, before);
    };
  };
  const int batch = check.odd(5, 9), width = check.odd(53, 75);
  check.trial("one sequence of width 256", stepping(1, 256));
  check.trial(concat(batch, " sequences of width ", width), stepping(batch, width));
  check.timed("1,024 sequences of width 2,048", stepping(1024, 2048));
}
