// From what --model names to a model and its tokenizer.
#pragma once

#include "llm/checkpoint/probe.hpp"
#include "llm/commands/commands.hpp"

namespace pop {

// A folder, or a download such as "gpt2". No name means the stage's newest run.
std::string find_model(const Architecture& architecture, const std::string& name);

// Makes runs/STAGE-PRESET-N, with the next free number.
std::string new_run_folder(const Architecture& architecture, const std::string& preset);

// Everything is checked against everything else before any large memory is taken.
class StoredModel {
 public:
  StoredModel(Output& output, Context& context, const Toolkit& kit, const std::string& folder,
              std::optional<double> dropout = {}, const std::string& recompute = "none");

  void load_weights() const;  // into the memory that a trainer gave the model
  void load_for_reading();    // into memory of its own, without gradients

  const Checkpoint checkpoint;
  const JsonField config;  // the keys that we write for it
  const Maths maths;
  const std::unique_ptr<Model> model;
  const std::unique_ptr<Tokenizer> tokenizer;

 private:
  const Context& context_;
  Checkpoint::Rename rename_;
  Arena arena_;
};

// Refuses sequences longer than the model can read.
void expect_context_fits(const Model& model, int64_t context);

}  // namespace pop
