#include "02_lstm_cell/gates.hpp"
#include "02_lstm_cell/versions.hpp"
#include "tools/course/harness/check.hpp"

void pop::course::specify(Check& check) {
  const auto stepping = [](int64_t batch, int64_t width) {
    return [=](Trial& trial) {
      trial.sums_of(4);
      const Tensor sums = trial.input("sums", {batch, 4 * width}, -4, 4);
      const Tensor before = trial.input("cell_before", {batch, width}, -2, 2);
      const Tensor cell = trial.output("cell", {batch, width});
      const LstmState after{trial.output("hidden", {batch, width}), cell};
      trial.run(cpu::gates, gpu::gates, after, sums, before);
    };
  };
  const int batch = check.odd(5, 9), width = check.odd(53, 75);
  check.trial("one sequence of width 256", stepping(1, 256));
  check.trial(concat(batch, " sequences of width ", width), stepping(batch, width));
  check.timed("1,024 sequences of width 2,048", stepping(1024, 2048));
}
