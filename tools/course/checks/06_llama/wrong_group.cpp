#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void groups_both_ways(Context&, Tensor copies, Tensor d_keys, Tensor d_copies, Tensor keys);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context&, Tensor copies, Tensor d_keys, Tensor d_copies, Tensor keys) {
    const int64_t size = keys.size(2), group = copies.size(1) / keys.size(1);
    zero(d_keys);
    for (int64_t at = 0; at < copies.count(); ++at) {
      const int64_t shared = at / size / group * size + at % size;
      copies.floats()[at] = keys.floats()[shared];
      d_keys.floats()[shared] += d_copies.floats()[at];
    }
  };
  const int tokens = check.odd(5, 9), size = check.odd(9, 17);
  const auto grouping = [=](int64_t heads, int64_t kv_heads) {
    return [=](Trial& trial) {
      const Shape each{tokens, heads, size}, shared{tokens, kv_heads, size};
      trial.sums_of(heads);
      const Tensor copies = trial.output("copies", each), d_keys = trial.output("d_keys", shared);
      const Tensor d_copies = trial.input("d_copies", each), keys = trial.input("keys", shared);
      trial.run(reference, exercise::groups_both_ways, copies, d_keys, d_copies, keys);
    };
  };
  check.trial("4 heads and 4 key-value heads", grouping(4, 4));
  check.trial("4 heads and one key-value head", grouping(4, 1));
  check.trial("9 heads and 3 key-value heads, as in SmolLM2", grouping(9, 3));
  check.trial("6 heads and 2 key-value heads", grouping(6, 2));
}
