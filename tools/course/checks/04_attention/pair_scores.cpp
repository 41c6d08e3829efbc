#include <numeric>

#include "04_attention/versions.hpp"
#include "tools/course/checks/04_attention/pairs.hpp"

void pop::course::specify(Check& check) {
  try_masks(check, 0, [](Trial& trial, AttentionSizes n, AttentionOptions options) {
    const Tensor table = trial.output("table", table_shape(n));
    const Tensor a = heads_input(trial, "a", n, n.queries), b = heads_input(trial, "b", n, n.keys);
    const auto reference = [&](Context&) {
      const Heads<const float> a_rows(a), b_rows(b);
      for_each_query(n, [&](int sequence, int head, int i, int64_t row) {
        for (int j = 0; j < n.keys; ++j) {
          const float *a_i = a_rows.row(sequence, i, head), *b_j = b_rows.row(sequence, j, head);
          const float dot = std::inner_product(a_i, a_i + n.head_size, b_j, 0.0f);
          table.floats()[row + j] = j < options.visible(i, n.keys) ? 0.3f * dot : 0;
        }
      });
    };
    trial.run(reference, [&](Context&) { gpu::pair_scores(table, a, b, 0.3f, options); });
  });
}
