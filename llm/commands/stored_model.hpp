// From what --model names to a model and its tokenizer.
#pragma once

#include "llm/checkpoint/adapter.hpp"
#include "llm/checkpoint/probe.hpp"
#include "llm/commands/commands.hpp"
#include "llm/commands/costs.hpp"

namespace pop {

// A folder, or a download such as "gpt2". No name means the stage's newest run.
std::string find_model(const Architecture& architecture, const std::string& name);

// Makes runs/STAGE-PRESET-N, with the next free number.
std::string new_run_folder(const Architecture& architecture, const std::string& preset);

// Everything is checked against everything else before any large memory is taken.
//
// A LoRA adapter's folder gives its base model, with the updates merged into the weights. With a
// `lora_rank` the weights are frozen instead, and the model's parameters are such updates.
class StoredModel {
 public:
  StoredModel(Output& output, Context& context, const Toolkit& kit, const std::string& folder,
              std::optional<double> dropout = {}, const std::string& recompute = "none",
              std::optional<int64_t> lora_rank = {});

  void load_weights() const;  // into the memory that a trainer gave the model

  // Into memory of its own, without gradients. With "int8", another model takes `model`'s place.
  void load_for_reading(const std::string& quantize = "none");

  Frozen frozen_size() const;  // it leaves them without memory
  void load_frozen();          // if there are any, into memory of their own

  const Checkpoint& whole() const { return adapter ? adapter->base : checkpoint; }
  uint64_t weights_fingerprint() const { return whole().fingerprint(weights_, rename_); }
  Paths files() const;  // one from each of its folders, to keep a run from replacing them

  // With those keys of the stored config that are still true of the model once we have saved it.
  Json config_to_save() const;

  const Checkpoint checkpoint;
  const std::unique_ptr<Adapter> adapter;  // if that is what the folder holds
  const JsonField config;                  // the keys that we write for it
  const Maths maths;
  std::unique_ptr<Model> model;
  ClassifierLoss* loss = classifier_loss;  // for its head
  const std::unique_ptr<Tokenizer> tokenizer;

 private:
  void load_whole() const;
  void load_int8();
  void allocate_weights();
  void expect_room(int64_t bytes, bool can_quantize) const;

  Context& context_;
  const Architecture& architecture_;
  std::unique_ptr<Model> replaced_;  // by the one in 8 bits; its table still names the weights
  const bool frozen_;
  Parameters& weights_;  // those of the whole model, be they frozen or not
  Checkpoint::Rename rename_;
  Arena arena_;
};

// Does nothing for an architecture that has no 8-bit weights.
void add_quantize_flag(Flags& flags, const Toolkit& kit, std::string& choice);

// Refuses sequences longer than the model can read.
void expect_context_fits(const Model& model, int64_t context);

}  // namespace pop
