// AdamW on all cores, with vector instructions.
#include <algorithm>

#include "03_training_loop/fast/adamw_element.hpp"
#include "03_training_loop/versions.hpp"
#include "common/buffer.hpp"
#include "common/fast/each_element.hpp"

namespace pop::fast {
namespace {

// The running means of a rare token's weights fade towards zero, through the subnormal numbers, on
// which a CPU can be a hundred times slower. Long before that they have stopped mattering.
float unless_faded(float x) { return std::fabs(x) < 1e-30f ? 0 : x; }

}  // namespace

void adamw_threads(Context&, const Update& update) {
  const UpdateSettings s = *update.settings.as<UpdateSettings>();
  const float squared_norm = *update.squared_norm.floats();
  if (!is_finite(squared_norm)) return zero(update.gradients);
  const float clipping = clip_factor(squared_norm, s.clip);
  float *weights = update.masters.floats(), *gradients = update.gradients.floats();
  float *means = update.means.floats(), *squares = update.squares.floats();

  const auto update_range = [=](int64_t first, int64_t end, float decay) {
    each_element(first, end, end - first > 32768, [=](int64_t i) {
      float weight = weights[i], mean = means[i], square = squares[i];
      adamw_element(weight, mean, square, clipping * gradients[i], decay, s);
      weights[i] = weight;
      means[i] = unless_faded(mean);
      squares[i] = unless_faded(square);
      gradients[i] = 0;
    });
  };
  const int64_t count = update.masters.count();
  const int64_t decaying = std::clamp<int64_t>(update.decaying, 0, count);
  update_range(0, decaying, s.weight_decay);
  update_range(decaying, count, 0);
}

}  // namespace pop::fast
