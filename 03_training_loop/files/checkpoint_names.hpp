// The names that reading and writing a checkpoint must agree on.
#pragma once

#include "03_training_loop/files/checkpoint.hpp"

namespace pop::checkpoint_names {

constexpr char config[] = "config.json";
constexpr char weights[] = "model.safetensors";
constexpr char notes[] = "popcorn_to_gpt";  // our key in the config, beside the model's own

inline std::string state(int64_t step) { return concat("state-", step, ".safetensors"); }

// What a state records of the weights that it belongs to, given their metadata.
inline std::string seal(const Json& weights) {
  return weights.has("checksums") ? concat(fingerprint(weights["checksums"].text())) : "";
}

inline std::vector<NamedTensor> weight_tensors(const Parameters& parameters) {
  std::vector<NamedTensor> tensors;
  for (const Parameter& parameter : parameters.table()) {
    tensors.push_back({parameter.name, parameter.stored(parameters.masters)});
  }
  return tensors;
}

inline std::vector<NamedTensor> state_tensors(const Parameters& parameters, const Update& update) {
  std::vector<NamedTensor> tensors;
  if (!update.means) return tensors;  // SGD remembers nothing
  for (const Parameter& parameter : parameters.table()) {
    tensors.push_back({"mean/" + parameter.name, parameter.stored(update.means)});
    tensors.push_back({"square/" + parameter.name, parameter.stored(update.squares)});
  }
  return tensors;
}

}  // namespace pop::checkpoint_names
