// Multiple choice, for a model that can only continue a text: it picks the ending that surprises it
// least. A file has one question in each row, in the layout of the HellaSwag benchmark:
//
//   {"ctx": "She opened the", "endings": ["door.", "cloud."], "label": 0}
#pragma once

#include "01_embedding/tokenizer.hpp"
#include "03_training_loop/evaluate.hpp"

namespace pop {

struct Question {
  std::vector<Example> endings;  // each after the context, which is given
  int64_t label;
};

// Where an example would be longer than `longest`, it loses the start of its context.
std::vector<Question> read_questions(const std::string& path, const Tokenizer& tokenizer,
                                     int64_t longest);

// The whole loss of an ending favours short ones; the loss per token does not.
struct Accuracy {
  double by_sum = 0, by_mean = 0;
};
Accuracy answer(Context& context, Model& model, const std::vector<Question>& questions,
                const std::function<void(double)>& progress);

}  // namespace pop
