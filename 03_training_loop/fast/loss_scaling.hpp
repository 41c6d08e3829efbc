// Dynamic loss scaling, which a run in fp16 needs. Most of a backward pass's numbers are too small
// for f16. So we differentiate scale × loss, which multiplies them all by the scale, and divide it
// out of the weights' gradients, which are f32. The best scale is the largest at which nothing
// overflows. The run finds it by trial, on the device, so the host waits for nothing.
#pragma once

#include "03_training_loop/optimizer.hpp"

namespace pop {

// Always a power of two, so that scaling and unscaling round nothing.
constexpr float smallest_loss_scale = 1, largest_loss_scale = 0x1p40f;
constexpr int good_steps_to_double = 1000;

// [region rule]
struct LossScale {
  float scale;
  int good_steps;  // since it last changed
};

HOST_DEVICE inline LossScale next_loss_scale(LossScale now, float squared_norm) {
  if (!is_finite(squared_norm)) return {fmaxf(now.scale / 2, smallest_loss_scale), 0};
  if (now.good_steps + 1 < good_steps_to_double) return {now.scale, now.good_steps + 1};
  return {fminf(now.scale * 2, largest_loss_scale), 0};
}
// [endregion]

LossScale first_loss_scale(int64_t tokens_per_step);

// What PyTorch calls a GradScaler. One that is made without arguments does nothing.
class LossScaler {
 public:
  LossScaler() = default;
  LossScaler(Arena& arena, LossScale first);
  explicit operator bool() const { return bool{state_}; }

  // The loss is divided by `counted`, so this divides `counted` by the scale. `used` gets the
  // scale.
  void scale(Context& context, Tensor counted, Tensor used) const;
  void unscale(Context& context, Tensor gradients) const;
  void update(Context& context, Tensor squared_norm) const;  // of the unscaled gradients

  LossScale get() const;  // these two wait for the device
  void set(LossScale value) const;

 private:
  Tensor state_;  // the bytes of a LossScale
};

namespace fast {  // the same three on the GPU
void scale_loss(float* counted, float* used, const LossScale* state);
void unscale_gradients(float* gradients, int64_t count, const LossScale* state);
void update_loss_scale(LossScale* state, const float* squared_norm);
}  // namespace fast

}  // namespace pop
