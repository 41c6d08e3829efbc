#include "03_training_loop/optimizer.hpp"

namespace pop::cpu {

// [region reference]
void sgd(Context&, const Update& update) {
  const UpdateSettings s = *update.settings.as<UpdateSettings>();
  const float squared_norm = *update.squared_norm.floats();
  const float lr = s.lr * clip_factor(squared_norm, s.clip);
  float* weights = update.masters.floats();
  float* gradients = update.gradients.floats();

  for (int64_t i = 0, count = update.masters.count(); i < count; ++i) {
    if (is_finite(squared_norm)) weights[i] -= lr * gradients[i];
    gradients[i] = 0;
  }
}
// [endregion]

}  // namespace pop::cpu
