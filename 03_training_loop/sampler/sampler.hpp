// Lets a model write: draw a token, feed it back in, and draw the next.
#pragma once

#include "01_embedding/tokenizer.hpp"
#include "03_training_loop/model.hpp"
#include "03_training_loop/sampler/decoder.hpp"
#include "03_training_loop/sampler/draw_token.hpp"

namespace pop {

struct Guess {
  int id;
  double probability;
};

class Sampler {
 public:
  Sampler(Context& context, Model& model, const Tokenizer& tokenizer);

  // Begins a text; an empty one with the model's start token. Returns how many of its first tokens
  // did not fit in the model's window.
  int64_t start(std::vector<int> prompt);

  int draw(const Sampling& sampling, Random random);  // the next token, which is not yet added
  std::vector<Guess> likeliest(int64_t count);        // at temperature 1
  void add(int id);

  const std::vector<int>& text() const { return text_; }
  bool forgot() const { return forgot_; }  // whether the text has outgrown the window

 private:
  Tensor logits();

  Context& context_;
  const Tokenizer& tokenizer_;
  const int64_t window_;
  std::unique_ptr<Decoder> decoder_;
  Buffer token_;
  std::vector<int> text_;  // as much of it as the model is to see
  size_t read_ = 0;        // how much of that the decoder has been fed
  Tensor logits_;
  bool forgot_ = false;
};

}  // namespace pop
