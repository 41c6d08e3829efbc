#include "03_training_loop/loss.hpp"

#include <algorithm>
#include <cmath>

namespace pop::cpu {

// [region reference]
void cross_entropy(Context&, Tensor losses, Tensor logits, Tensor targets, int64_t vocabulary,
                   Tensor counted) {
  const int64_t rows = logits.size(0), columns = logits.size(1);
  for (int64_t row = 0; row < rows; ++row) {
    float* z = logits.floats() + row * columns;
    const int target = targets.ints()[row];
    if (target == masked) {
      losses.floats()[row] = 0;
      if (counted) std::fill(z, z + columns, 0.0f);
      continue;
    }

    // Taking the largest logit from all of them changes no probability, and keeps exp in range.
    const float largest = *std::max_element(z, z + vocabulary);
    double sum = 0;
    for (int64_t j = 0; j < vocabulary; ++j) sum += std::exp(z[j] - largest);
    losses.floats()[row] = std::log(sum) - (z[target] - largest);
    if (!counted) continue;

    const float scale = 1 / *counted.floats();
    for (int64_t j = 0; j < columns; ++j) {
      const float probability = j < vocabulary ? std::exp(z[j] - largest) / sum : 0;
      z[j] = (probability - (j == target)) * scale;
    }
  }
}
// [endregion]

}  // namespace pop::cpu
