// A checkpoint is a folder:
//
//   config.json               the model's sizes; with the tokenizer's files, written once
//   model.safetensors         the weights in f32, without padding, and the step that made them
//   state-STEP.safetensors    what it takes to go on: the optimiser's state, the settings
//
// No system can replace a whole folder in one move, but each can rename one file. So a save has one
// commit point, the rename of model.safetensors. Before it the old checkpoint is whole, after it
// the new one.
//
// A LoRA adapter's folder is the same but for two names, which PEFT and transformers call for: see
// adapter.hpp.
#pragma once

#include <deque>
#include <functional>

#include "01_embedding/tokenizer.hpp"
#include "03_training_loop/trainer/optimizers.hpp"
#include "common/support/json.hpp"
#include "llm/checkpoint/safetensors.hpp"

namespace pop {

constexpr int checkpoint_format_version = 1;

// What reading and writing a checkpoint must agree on.
namespace checkpoint_names {
constexpr char config[] = "config.json";
constexpr char weights[] = "model.safetensors";
constexpr char notes[] = "popcorn_to_gpt";  // our key in the config, beside the model's own
constexpr char adapter_config[] = "adapter_config.json";
constexpr char adapter_weights[] = "adapter_model.safetensors";
constexpr char config_of_adapter[] = "popcorn_to_gpt.json";  // a config.json would mean a model

bool is_adapter(const std::string& folder);
const char* config_in(const std::string& folder);  // one of the two names
const char* weights_in(const std::string& folder);

std::string state(int64_t step);
std::string seal(const std::string& checksums);  // what a state records of its weights
std::vector<NamedTensor> weight_tensors(const Parameters& parameters);
std::vector<NamedTensor> state_tensors(const Parameters& parameters,
                                       const std::vector<NamedState>& state);
}  // namespace checkpoint_names

// Opens one of ours, or a model from elsewhere, which has only the first two files.
class Checkpoint {
 public:
  // Maps a stored tensor's name to a parameter's; to nothing, if the tensor is to be skipped.
  using Rename = std::function<std::string(const std::string&)>;

  explicit Checkpoint(const std::string& folder);

  const std::string& folder() const { return folder_; }
  const JsonField& config() const { return config_; }
  JsonField notes() const { return config_[checkpoint_names::notes]; }  // null if it is not ours

  // These two throw an InputError for a part that does not belong. They allocate nothing.
  void check(const Parameters& parameters, const Rename& rename) const;
  void check(const Tokenizer& tokenizer, int64_t model_vocabulary) const;
  void load_weights(Parameters& parameters, const Rename& rename) const;

  // For a table that has no memory: a function that reads one of its parameters, by name.
  std::function<void(Tensor, const std::string&)> reader(const Parameters& parameters,
                                                         const Rename& rename) const;

  bool has(const std::string& tensor) const;

  // Of the first numbers of every weight, which is enough to tell two models apart.
  uint64_t fingerprint(const Parameters& parameters, const Rename& rename) const;

  // What it was trained on, as --data takes it; empty if that is not known. A path on the user's
  // machine is in the state alone, so that it is not passed on with the model.
  std::string data() const;

  int64_t step_of_weights() const;  // -1 if they do not say

  // For resuming. They throw an InputError unless the state is there, and belongs to the weights.
  int64_t step() const;
  JsonField settings() const;
  void load_state(const Parameters& parameters, const ParameterGroup& group) const;

 private:
  std::deque<Safetensors> open_state() const;

  std::string folder_;
  std::deque<Safetensors> weights_;  // ours are in one file
  JsonField config_;
};

// A model's JSON, without what belongs to the place where it was written: paths, the library's
// version, and the names of Python files that were beside it.
Json fit_to_pass_on(Json settings);

}  // namespace pop
