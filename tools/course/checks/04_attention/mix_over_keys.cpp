#include "04_attention/versions.hpp"
#include "tools/course/checks/04_attention/pairs.hpp"

void pop::course::specify(Check& check) {
  try_masks(check, 0.3f, [](Trial& trial, AttentionSizes n, AttentionOptions options) {
    const Tensor out = trial.output("out", {n.batch, n.queries, n.heads, n.head_size});
    const Tensor table =
        trial.input("table", table_shape(n), random_table(trial.random(), n, options, 0, 1));
    const Tensor x = heads_input(trial, "x", n, n.keys);
    const auto reference = [&](Context&) {
      zero(out);
      for_each_kept_pair(n, options, table,
                         [&](int sequence, int head, int i, int j, float weight) {
                           float* to = Heads<float>(out).row(sequence, i, head);
                           const float* from = Heads<float>(x).row(sequence, j, head);
                           for (int d = 0; d < n.head_size; ++d) to[d] += 0.5f * weight * from[d];
                         });
    };
    trial.run(reference, [&](Context&) { gpu::mix_over_keys(out, table, x, 0.5f, options); });
  });
}
