#include "06_llama/versions.hpp"
#include "tools/course/checks/06_llama/rotations.hpp"

namespace pop::exercise {
void shift_keys(Context&, Tensor moved, Tensor keys, Tensor table, int kept);
}

void pop::course::specify(Check& check) {
  // The long way: undo each key's rotation, close the gap, and rotate again.
  const auto reference = [](Context& context, Tensor moved, Tensor keys, Tensor table, int kept) {
    const int64_t tokens = keys.size(0), left = moved.size(0);
    const Buffer bare(context, "bare keys", {1, tokens, keys.size(1), keys.size(2)});
    copy(bare[0], keys);
    cpu::rope_backward(context, bare, table);
    for (int64_t t = 0; t < left; ++t) copy(moved[t], bare[0][t < kept ? t : t + tokens - left]);
    cpu::rope(context, moved.reshaped({1, left, keys.size(1), keys.size(2)}),
              table.slice(0, 0, left));
  };
  const auto shifting = [=](int64_t tokens, int64_t heads, int64_t size, int kept, int dropped) {
    return [=](Trial& trial) {
      trial.sums_of(16);
      trial.advise(kept == 0 ? "A key that moves to an earlier position is rotated backward."
                             : "The first `kept` tokens neither move nor turn.");
      const Tensor moved = trial.output("moved", {tokens - dropped, heads, size});
      const Tensor keys = trial.input("keys", {tokens, heads, size});
      trial.run(reference, exercise::shift_keys, moved, keys, table_of_angles(trial, tokens, size),
                kept);
    };
  };
  const int tokens = check.odd(21, 29), dropped = check.odd(5, 9);
  check.trial("one head of 2, and the first of 4 tokens dropped", shifting(4, 1, 2, 0, 1));
  check.trial(concat("3 heads of 10, and ", dropped, " of ", tokens, " tokens dropped after 4"),
              shifting(tokens, 3, 10, 4, dropped));
}
