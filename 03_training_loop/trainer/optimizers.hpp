// An optimiser, as the trainer sees it: a name, the state that it keeps, and a rule for the update.
#pragma once

#include <functional>

#include "03_training_loop/model.hpp"
#include "03_training_loop/optimizer.hpp"
#include "03_training_loop/trainer/config.hpp"

namespace pop {

struct NamedState {
  std::string name;  // a checkpoint stores it for each parameter, as NAME/PARAMETER
  Tensor values;     // f32, one for each weight, and zero at first
};

// Parameters that lie side by side in the flat buffers, and all that their update needs.
struct ParameterGroup {
  std::vector<const Parameter*> parameters;  // those that lie in it whole
  int64_t begin = 0;                         // where it starts in the model's flat buffers
  Tensor masters, gradients, values;
  int64_t decaying = 0;
  std::vector<NamedState> state;
  Tensor squared_norm, settings;  // as in an Update

  // One parameter's part of any of the flat tensors above, in its own shape.
  Tensor of(const Parameter& parameter, Tensor flat) const;
  Update as_update() const;  // the first two states are its means and squares
};

struct Optimizer {
  std::string name;  // as --optimizer spells it
  std::vector<std::string> state;
  std::function<void(Context&, const ParameterGroup&)> update;  // also zeroes the gradients
  bool elementwise = false;  // if so, a group may begin or end inside a parameter
  std::function<int64_t(const Context&, const ParameterGroup&)> scratch_bytes = {};  // if any
};

const std::vector<Optimizer>& optimizers();
const Optimizer& optimizer_named(const std::string& name);

// The same, once its tuned versions have been held to the plain ones.
const Optimizer& optimizer_for(Context& context, const std::string& name);

// The weights from `begin` up to `end` of the flat buffers, with state from the arena.
ParameterGroup make_group(Arena& arena, const Parameters& parameters, const Optimizer& optimizer,
                          int64_t begin = 0, int64_t end = INT64_MAX);

UpdateSettings update_settings(const TrainingConfig& config, int64_t step);  // the first is 0

}  // namespace pop
