// A checkpoint is a folder:
//
//   config.json               the model's sizes; with the tokenizer's files, written once
//   model.safetensors         the weights in f32, without padding, and the step that made them
//   state-STEP.safetensors    what it takes to go on: the optimiser's running means, the settings
//
// No system can replace a whole folder in one move, but each can rename one file. So a save has one
// commit point, the rename of model.safetensors. Before it the old checkpoint is whole, after it
// the new one.
#pragma once

#include <deque>
#include <functional>

#include "01_embedding/tokenizer.hpp"
#include "03_training_loop/files/safetensors.hpp"
#include "03_training_loop/operations/update.hpp"
#include "03_training_loop/parameters.hpp"

namespace pop {

constexpr int checkpoint_format_version = 1;

// Opens one of ours, or a model from elsewhere, which has only the first two files.
class Checkpoint {
 public:
  // Maps a stored tensor's name to a parameter's; to nothing, if the tensor is to be skipped.
  using Rename = std::function<std::string(const std::string&)>;

  explicit Checkpoint(const std::string& folder);

  const std::string& folder() const { return folder_; }
  const Json& config() const { return config_; }
  Json notes() const;  // what the run that made it left in the config; empty if it is not ours

  // These two throw an InputError for a part that does not belong. They allocate nothing.
  void check(const Parameters& parameters, const Rename& rename) const;
  void check(const Tokenizer& tokenizer, int64_t model_vocabulary) const;
  void load_weights(Context& context, Parameters& parameters, const Rename& rename) const;

  // What it was trained on, as --data takes it; empty if that is not known. A path on the user's
  // machine is in the state alone, so that it is not passed on with the model.
  std::string data() const;

  int64_t step_of_weights() const;  // -1 if they do not say

  // For resuming. They throw an InputError unless the state is there, and belongs to the weights.
  int64_t step() const;
  Json settings() const;
  void load_state(const Parameters& parameters, const Update& update) const;

 private:
  std::deque<Safetensors> open_state() const;

  std::string folder_;
  std::deque<Safetensors> weights_;  // ours are in one file
  Json config_;
};

// A hash that tells data and tokenizers apart. It guards against mix-ups, not against forgery.
uint64_t fingerprint(const std::vector<int>& ids);
uint64_t fingerprint(std::string_view text);
uint64_t fingerprint(const Tokenizer& tokenizer);

}  // namespace pop
