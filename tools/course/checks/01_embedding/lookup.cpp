#include "01_embedding/embedding.hpp"
#include "01_embedding/versions.hpp"
#include "tools/course/harness/check.hpp"

void pop::course::specify(Check& check) {
  const auto looking_up = [](int64_t tokens, int64_t width, int threads) {
    return [=](Trial& trial) {
      const auto yours = [=](Context&, Tensor out, Tensor table, Tensor ids) {
        gpu::lookup_in_blocks_of(threads, out, table, ids);
      };
      const Tensor table = trial.input("table", {23, width}), ids = trial.ids("ids", {tokens}, 23);
      const Tensor out = trial.output("out", {tokens, width});
      threads == 256 ? trial.run(cpu::lookup, gpu::lookup, out, table, ids)
                     : trial.run(cpu::lookup, yours, out, table, ids);
    };
  };
  const int tokens = check.odd(19, 39), width = check.odd(65, 99);
  check.trial("16 tokens of width 32", looking_up(16, 32, 256));
  check.trial(concat(tokens, " tokens of width ", width), looking_up(tokens, width, 256));
  check.trial("7 tokens of width 3, in blocks of three warps", looking_up(7, 3, 96));
  check.timed("16,384 tokens of width 768", looking_up(16384, 768, 256));
}
