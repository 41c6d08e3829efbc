// The optimisers. Both first shorten the gradient g to the length `clip`, if it is longer.
//
//   SGD     w -= lr g
//
//   AdamW   m = β1 m + (1 - β1) g       a running mean of the gradient
//           v = β2 v + (1 - β2) g²      and of its square
//           w -= lr (m̂ / (sqrt(v̂) + ε) + decay w),   with m̂ = m / (1 - β1^t), v̂ = v / (1 - β2^t)
//
// Both leave the gradients at zero for the next step, and the working copy up to date. If the
// gradient is not finite, the weights and the running means stay as they were.
#pragma once

#include <cmath>

#include "common/host_device.hpp"
#include "common/versions.hpp"

namespace pop {

// The settings of one step. They lie in the device's memory, so that a recorded launch can be
// played again with others.
struct UpdateSettings {
  float lr, clip;
  float weight_decay, epsilon;
  float mean_share, square_share;            // 1 - β1 and 1 - β2
  float mean_correction, square_correction;  // 1 / (1 - β1^t) and 1 / (1 - β2^t)
};

struct Update {
  Tensor masters, gradients;  // f32 [count]
  Tensor values;              // the working copy: bf16 [count]; or `masters` again
  Tensor means, squares;      // AdamW's m and v: f32 [count]
  int64_t decaying = 0;       // the first so many weights decay
  Tensor squared_norm;        // f32 [1]: the sum of the squares of the gradients
  Tensor settings;            // the bytes of an UpdateSettings
};

inline auto tensors_in(const Update& x) {
  return std::array{x.masters, x.gradients,    x.values,  x.means,
                    x.squares, x.squared_norm, x.settings};
}

// [region clip]
HOST_DEVICE inline float clip_factor(float squared_norm, float clip) {
  const float norm = sqrtf(squared_norm);
  return clip > 0 && norm > clip ? clip / norm : 1;
}
// [endregion]

HOST_DEVICE inline bool is_finite(float x) { return fabsf(x) < INFINITY; }  // false for NaN too

void sgd(Context& context, const Update& update);
void adamw(Context& context, const Update& update);

// Rounds f32 masters into a bf16 working copy. Does nothing if the copy is the masters themselves.
void refresh_copy(Context& context, Tensor values, Tensor masters);

using Optimizer = decltype(adamw);
const Versions<Optimizer>& sgd_versions();
const Versions<Optimizer>& adamw_versions();

namespace cpu {
Optimizer sgd, adamw;
}
namespace gpu {
Optimizer sgd, adamw;
}
namespace fast {
Optimizer adamw_threads, adamw_fused;
void round_to_bf16(Tensor values, Tensor masters);
}  // namespace fast

}  // namespace pop
