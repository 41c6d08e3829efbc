// Lets a model write: draw a token, feed it back in, and draw the next.
#pragma once

#include "01_embedding/tokenizer.hpp"
#include "03_training_loop/model.hpp"
#include "03_training_loop/sampler/decoder.hpp"
#include "03_training_loop/sampler/draw_token.hpp"

namespace pop {

class Sampler {
 public:
  Sampler(Context& context, Model& model, const Tokenizer& tokenizer);

  // Begins a text; an empty one with the model's start token. Returns how many of its first tokens
  // did not fit in the model's window. Its first `shared` tokens are those of the text before.
  int64_t start(std::vector<int> prompt, size_t shared = 0);

  // Turns the text into up to `texts` copies, for `tokens` more each, and returns how many. They
  // grow in step, as one batch: draw for each, and then add to each.
  int64_t branch(int64_t texts, int64_t tokens);

  Tensor logits(size_t text = 0);                                      // of the next token
  int draw(const Sampling& sampling, Random random, size_t text = 0);  // which is not yet added
  void add(int id, size_t text = 0) { texts_[text].push_back(id); }

  const std::vector<int>& text() const { return texts_[0]; }
  size_t read() const { return read_; }

 private:
  void catch_up();

  Context& context_;
  const Tokenizer& tokenizer_;
  const int64_t window_;
  std::unique_ptr<Decoder> decoder_;
  Buffer token_;
  std::vector<std::vector<int>> texts_ = {{}};  // as much of each as the model is to see
  size_t read_ = 0;                             // how much of that the decoder has been fed
  Tensor logits_;
};

}  // namespace pop
