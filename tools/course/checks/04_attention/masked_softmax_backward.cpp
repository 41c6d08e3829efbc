#include "04_attention/versions.hpp"
#include "tools/course/checks/04_attention/pairs.hpp"

void pop::course::specify(Check& check) {
  try_masks(check, 0.3f, [](Trial& trial, AttentionSizes n, AttentionOptions options) {
    const Tensor d_table =
        trial.updated("d_table", table_shape(n), random_table(trial.random(0), n, options, -1, 1));
    const Tensor table =
        trial.input("table", table_shape(n), random_table(trial.random(1), n, options, 0, 0.5f));
    const auto reference = [&](Context&) {
      for_each_query(n, [&](int sequence, int head, int i, int64_t row) {
        const DropoutMask mask = options.dropout.mask(sequence, head);
        const float* p = table.floats() + row;
        float *d = d_table.floats() + row, mean = 0;
        for (int j = 0; j < n.keys; ++j)
          mean += p[j] * (d[j] *= mask.factor(dropout_element(i, j)));
        for (int j = 0; j < n.keys; ++j) d[j] = p[j] * (d[j] - mean);
      });
    };
    trial.run(reference, [&](Context&) { gpu::masked_softmax_backward(d_table, table, options); });
  });
}
