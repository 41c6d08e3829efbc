#include "03_training_loop/trainer/optimizers.hpp"

#include <algorithm>

#include "03_training_loop/versions.hpp"

namespace pop {

// [region table]
const std::vector<Optimizer>& optimizers() {
  static const std::vector<Optimizer> all = {
      {"adamw",
       {"mean", "square"},
       [](Context& context, const ParameterGroup& group) { adamw(context, group.as_update()); },
       true},
      {"sgd",
       {},
       [](Context& context, const ParameterGroup& group) { sgd(context, group.as_update()); },
       true},
  };
  return all;
}
// [endregion]

const Optimizer& optimizer_named(const std::string& name) {
  for (const Optimizer& optimizer : optimizers()) {
    if (optimizer.name == name) return optimizer;
  }
  throw InputError("there is no optimiser named ", name);
}

const Optimizer& optimizer_for(Context& context, const std::string& name) {
  fast::hold_optimizer_to_plain(context, optimizer_named(name));
  return optimizer_named(name);
}

Tensor ParameterGroup::of(const Parameter& parameter, Tensor flat) const {
  return flat.slice(0, parameter.offset - begin, parameter.shape.count()).reshaped(parameter.shape);
}

Update ParameterGroup::as_update() const {
  const auto kept = [&](size_t i) { return i < state.size() ? state[i].values : Tensor(); };
  return {masters, gradients, values, kept(0), kept(1), decaying, squared_norm, settings};
}

ParameterGroup make_group(Arena& arena, const Parameters& parameters, const Optimizer& optimizer,
                          int64_t begin, int64_t end) {
  const int64_t count = std::min(end, parameters.masters.count()) - begin;
  ParameterGroup group;
  group.begin = begin;
  group.masters = parameters.masters.slice(0, begin, count);
  group.gradients = parameters.gradients.slice(0, begin, count);
  group.values = parameters.values.slice(0, begin, count);
  group.decaying = std::clamp<int64_t>(parameters.decaying - begin, 0, count);
  for (const Parameter& parameter : parameters.table()) {
    if (parameter.offset >= begin && parameter.offset + parameter.shape.count() <= end) {
      group.parameters.push_back(&parameter);
    }
  }
  for (const std::string& name : optimizer.state) {
    const Tensor values = arena.allocate("the optimiser's state", {count});
    if (values.data) zero(values);
    group.state.push_back({name, values});
  }
  return group;
}

// [region schedule]
double learning_rate(const TrainingConfig& config, int64_t step) {
  if (step < config.warmup_steps) return config.lr * (step + 1) / config.warmup_steps;

  constexpr double pi = 3.141592653589793;
  const int64_t end = config.schedule_steps > 0 ? config.schedule_steps : config.steps;
  const double span = std::max<int64_t>(end - config.warmup_steps, 1);
  const double progress = std::min((step - config.warmup_steps) / span, 1.0);
  const double cosine = (1 + std::cos(pi * progress)) / 2;  // from 1 to 0
  const double cooldown = config.cooldown_share;
  const double height = cooldown > 0 ? std::min((1 - progress) / cooldown, 1.0) : cosine;
  return config.lr * (config.final_lr_share + (1 - config.final_lr_share) * height);
}
// [endregion]

UpdateSettings update_settings(const TrainingConfig& config, int64_t step) {
  UpdateSettings s;
  s.lr = learning_rate(config, step);
  s.clip = config.clip;
  s.weight_decay = config.weight_decay;
  s.epsilon = config.epsilon;
  s.mean_share = 1 - config.beta1;
  s.square_share = 1 - config.beta2;
  s.mean_correction = 1 / (1 - std::pow(config.beta1, step + 1));
  s.square_correction = 1 / (1 - std::pow(config.beta2, step + 1));
  return s;
}

}  // namespace pop
