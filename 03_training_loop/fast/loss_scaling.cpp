#include "03_training_loop/fast/loss_scaling.hpp"

#include "common/flavour.hpp"

namespace pop {
namespace {

const auto scale_on_gpu = IF_CUDA(fast::scale_loss);
const auto unscale_on_gpu = IF_CUDA(fast::unscale_gradients);
const auto update_on_gpu = IF_CUDA(fast::update_loss_scale);

Tensor bytes_of(LossScale& value) { return {&value, {sizeof value}, Type::byte, Device::cpu}; }

}  // namespace

// A logit's gradient is at most 1 / tokens. This lifts that to between 16 and 32, whatever the
// batch.
LossScale first_loss_scale(int64_t tokens_per_step) {
  float scale = 16;
  while (scale < 16.0f * tokens_per_step && scale < largest_loss_scale) scale *= 2;
  return {scale, 0};
}

LossScaler::LossScaler(Arena& arena, LossScale first)
    : state_(arena.allocate("the loss scale", {sizeof first}, Type::byte)) {
  set(first);
}

void LossScaler::scale(Context& context, Tensor counted, Tensor used) const {
  if (!state_) return;
  const LossScale* state = state_.as<LossScale>();
  if (context.on_gpu()) return scale_on_gpu(counted.floats(), used.floats(), state);
  *counted.floats() /= state->scale;
  *used.floats() = state->scale;
}

void LossScaler::unscale(Context& context, Tensor gradients) const {
  if (!state_) return;
  const Span span(context, "unscale");
  const LossScale* state = state_.as<LossScale>();
  float* values = gradients.flat().floats();
  const int64_t count = gradients.count();
  if (context.on_gpu()) return unscale_on_gpu(values, count, state);
  for (int64_t i = 0; i < count; ++i) values[i] /= state->scale;
}

void LossScaler::update(Context& context, Tensor squared_norm) const {
  if (!state_) return;
  LossScale* state = state_.as<LossScale>();
  if (context.on_gpu()) return update_on_gpu(state, squared_norm.floats());
  *state = next_loss_scale(*state, *squared_norm.floats());
}

LossScale LossScaler::get() const {
  LossScale value = {};
  copy(bytes_of(value), state_);
  return value;
}

void LossScaler::set(LossScale value) const { copy(state_, bytes_of(value)); }

}  // namespace pop
