#include "03_training_loop/optimizer.hpp"

namespace pop::cpu {

// [region reference]
void adamw(Context&, const Update& update) {
  const UpdateSettings s = *update.settings.as<UpdateSettings>();
  const float squared_norm = *update.squared_norm.floats();
  const float clipping = clip_factor(squared_norm, s.clip);
  float *weights = update.masters.floats(), *gradients = update.gradients.floats();
  float *means = update.means.floats(), *squares = update.squares.floats();

  for (int64_t i = 0, count = update.masters.count(); i < count; ++i) {
    const float gradient = clipping * gradients[i];
    gradients[i] = 0;
    if (!is_finite(squared_norm)) continue;

    means[i] += s.mean_share * (gradient - means[i]);
    squares[i] += s.square_share * (gradient * gradient - squares[i]);
    const float size = std::sqrt(squares[i] * s.square_correction) + s.epsilon;
    const float decay = i < update.decaying ? s.weight_decay : 0;
    weights[i] -= s.lr * (means[i] * s.mean_correction / size + decay * weights[i]);
  }
}
// [endregion]

// [region sum]
void sum(Context&, Tensor total, Tensor values, Terms terms) {
  const float* x = values.floats();
  const int64_t count = values.count();
  double sum = 0;  // a float would stop growing once it is 16 million times the next term
  for (int64_t i = 0; i < count; ++i) sum += terms == Terms::squares ? x[i] * x[i] : x[i];
  *total.floats() = sum;
}
// [endregion]

}  // namespace pop::cpu
