#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void count_pairs(Context&, Tensor counts, Tensor ids);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context&, Tensor counts, Tensor ids) {
    zero(counts);
    const int* id = ids.ints();
    for (int64_t i = 0; i + 1 < ids.count(); ++i) ++counts[id[i]].ints()[id[i + 1]];
  };
  const int n = check.odd(1100, 1500);
  for (const int letters : {16, check.odd(25, 31)}) {
    check.trial(concat(n, " ids of ", letters, " letters"), [=](Trial& trial) {
      const Tensor ids = trial.ids("ids", {n}, letters);
      const Tensor counts = trial.output("counts", {letters, letters}, Type::i32);
      trial.run(reference, exercise::count_pairs, counts, ids);
    });
  }
}
