// The optimisers. Both first shorten the gradient g to the length `clip`, if it is longer.
//
//   SGD     w -= lr g
//   AdamW   m = β1 m + (1 - β1) g       a running mean of the gradient
//           v = β2 v + (1 - β2) g²      and of its square
//           w -= lr (m̂ / (sqrt(v̂) + ε) + decay w),   with m̂ = m / (1 - β1^t), v̂ = v / (1 - β2^t)
//
// Both leave the gradients at zero. If the gradient is not finite, nothing else changes.
#pragma once

#include <cmath>

#include "common/buffer.hpp"  // a rule ends with copy(values, masters)
#include "common/host_device.hpp"
#include "common/versions.hpp"

namespace pop {

struct UpdateSettings {
  float lr, clip;
  float weight_decay, epsilon;
  float mean_share, square_share;            // 1 - β1 and 1 - β2
  float mean_correction, square_correction;  // 1 / (1 - β1^t) and 1 / (1 - β2^t)
};

struct Update {
  Tensor masters, gradients;  // f32 [count]
  Tensor values;              // what the model computes with: `masters` again, or a rounded copy
  Tensor means, squares;      // AdamW's m and v
  int64_t decaying = 0;       // the first so many weights decay
  Tensor squared_norm;        // f32 [1]: the sum of the squares of the gradients
  Tensor settings;            // the bytes of an UpdateSettings
};
inline auto tensors_in(Update& x) {
  return std::array{&x.masters, &x.gradients,    &x.values,  &x.means,
                    &x.squares, &x.squared_norm, &x.settings};
}

// [region clip]
HOST_DEVICE inline float clip_factor(float squared_norm, float clip) {
  const float norm = sqrtf(squared_norm);
  return clip > 0 && norm > clip ? clip / norm : 1;
}
// [endregion]

HOST_DEVICE inline bool is_finite(float x) { return fabsf(x) < INFINITY; }  // false for NaN too

enum class Terms { values, squares };
using Sum = void(Context&, Tensor total, Tensor values, Terms terms);
using UpdateRule = void(Context&, const Update& update);
const Versions<Sum>& sum_versions();
const Versions<UpdateRule>& sgd_versions();
const Versions<UpdateRule>& adamw_versions();

// total[0] = the sum of the values, or of their squares, in a fixed order.
inline void sum(Context& context, Tensor total, Tensor values, Terms terms) {
  sum_versions().run(context, total, values.flat(), terms);
}
inline void sgd(Context& context, const Update& update) { sgd_versions().run(context, update); }
inline void adamw(Context& context, const Update& update) { adamw_versions().run(context, update); }

}  // namespace pop
