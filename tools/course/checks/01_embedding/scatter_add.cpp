#include "01_embedding/embedding.hpp"
#include "01_embedding/versions.hpp"
#include "tools/course/harness/check.hpp"

void pop::course::specify(Check& check) {
  const auto adding = [](const std::vector<int>& ids, int64_t width, float scale) {
    return [=](Trial& trial) {
      const auto tokens = static_cast<int64_t>(ids.size());
      trial.sums_of(tokens);
      const Tensor table = trial.updated("table", {40, width});
      const Tensor rows = trial.input("rows", {tokens, width});
      trial.run(cpu::scatter_add, gpu::scatter_add, table, rows, trial.ids("ids", {tokens}, ids),
                scale);
    };
  };
  const Random random(check.odd(1, 99'999));
  const int tokens = check.odd(41, 59), width = check.odd(65, 99);
  check.trial("8 different ids and width 32", adding({3, 1, 4, 0, 5, 9, 2, 39}, 32, 1));
  check.trial(concat(tokens, " ids that repeat, width ", width, " and scale -0.5"),
              adding(random.integers(tokens, 40), width, -0.5f));
  check.trial("19 copies of one id and width 3", adding(std::vector<int>(19, 7), 3, 2));
  check.timed("16,384 tokens of width 768", adding(random.integers(16384, 40), 768, 1));
}
