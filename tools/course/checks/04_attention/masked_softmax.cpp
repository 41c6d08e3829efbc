#include <algorithm>
#include <cmath>

#include "04_attention/versions.hpp"
#include "tools/course/checks/04_attention/pairs.hpp"

void pop::course::specify(Check& check) {
  const auto weigh = [](Trial& trial, AttentionSizes n, AttentionOptions options,
                        float middle = 0) {
    const Tensor table = trial.updated(
        "table", table_shape(n), random_table(trial.random(), n, options, middle - 3, middle + 3));
    const auto reference = [&](Context&) {
      for_each_query(n, [&](int, int, int i, int64_t row) {
        float *first = table.floats() + row, *end = first + options.visible(i, n.keys);
        const float largest = *std::max_element(first, end);
        float sum = 0;
        for (float* score = first; score < end; ++score)
          sum += * score = std::exp(*score - largest);
        for (float* score = first; score < end; ++score) *score /= sum;
      });
    };
    trial.run(reference, [&](Context&) { gpu::masked_softmax(table, options); });
  };
  try_masks(check, 0, weigh);
  for (const int middle : {1000, -1000}) {
    check.trial(concat("scores of about ", middle), [=](Trial& trial) {
      weigh(trial, {1, 5, 5, 1, 1}, {}, static_cast<float>(middle));
    });
  }
}
