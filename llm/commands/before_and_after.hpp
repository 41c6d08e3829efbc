// What a model writes before it is fine-tuned, and after.
#pragma once

#include "llm/commands/commands.hpp"

namespace pop {

struct Snapshot {
  std::string when;  // "before" or "after"
  double loss;       // on the validation data
  Model& model;
  const Tokenizer& tokenizer;
};

// The model answers the data's held-out questions.
void show_answers(Run& run, Context& context, const Snapshot& snapshot, const Dataset& dataset);

// It goes on from the start of the held-out text, so that both samples can be compared.
void show_sample(Run& run, Context& context, const Snapshot& snapshot, const Dataset& dataset);

}  // namespace pop
