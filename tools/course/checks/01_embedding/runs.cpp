#include <algorithm>

#include "01_embedding/embedding.hpp"
#include "01_embedding/versions.hpp"
#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void add_sorted(Context&, Tensor table, Tensor rows, Tensor ids);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context& context, Tensor table, Tensor rows, Tensor ids) {
    cpu::scatter_add(context, table, rows, ids, 1);
  };
  const auto adding = [=](int64_t tokens, int words, int64_t width) {
    return [=](Trial& trial) {
      std::vector<int> ids = trial.random().integers(tokens, words);
      std::sort(ids.begin(), ids.end());
      trial.sums_of(tokens);
      if (words == 5) trial.at_most(Cost::atomics, tokens * width / 4);
      const Tensor table = trial.updated("table", {words, width});
      const Tensor rows = trial.input("rows", {tokens, width});
      trial.run(reference, exercise::add_sorted, table, rows, trial.ids("ids", {tokens}, ids));
    };
  };
  const int tokens = check.odd(193, 223), width = check.odd(33, 45);
  check.trial("37 tokens of 30 words", adding(37, 30, 3));
  check.trial(concat(tokens, " tokens of 5 words"), adding(tokens, 5, width));
  check.timed("262,144 tokens of 5 words", adding(262144, 5, 128));
}
