#include "01_embedding/embedding.hpp"
#include "01_embedding/versions.hpp"
#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void descend(Context&, Tensor table, Tensor d_out, Tensor ids, float rate);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context& context, Tensor table, Tensor d_out, Tensor ids, float rate) {
    cpu::scatter_add(context, table, d_out, ids, -rate);
  };
  const int width = check.odd(65, 99);
  const auto descending = [=](const std::vector<int>& ids) {
    return [=](Trial& trial) {
      const auto tokens = static_cast<int64_t>(ids.size());
      trial.sums_of(tokens);
      const Tensor table = trial.updated("table", {9, width});
      const Tensor d_out = trial.input("d_out", {tokens, width});
      trial.run(reference, exercise::descend, table, d_out, trial.ids("ids", {tokens}, ids), 0.3f);
    };
  };
  check.trial("\"the cat saw a dog\"", descending({2, 3, 4, 5, 6}));
  check.trial("\"the cat saw the dog and the owl\"", descending({2, 3, 4, 2, 6, 7, 2, 8}));
}
