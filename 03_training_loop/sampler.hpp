// Lets a model write: draw a token, feed it back in, and draw the next.
#pragma once

#include <functional>

#include "01_embedding/tokenizer.hpp"
#include "03_training_loop/model.hpp"
#include "03_training_loop/operations/draw_token.hpp"

namespace pop {

struct Candidate {
  int id;
  double probability;
};

// Writing ends at whichever of these comes first.
struct Stops {
  int64_t tokens = 0;
  std::vector<int> ids = {};            // end tokens
  std::vector<std::string> texts = {};  // none of them empty
};

struct Written {
  std::vector<int> ids;  // with the one that ended it
  std::string reason;    // "length", "eos" or "stop"
};

class Sampler {
 public:
  Sampler(Context& context, Model& model, const Tokenizer& tokenizer);

  // Begins a text; an empty one with the model's start token. Returns how many of its first tokens
  // did not fit in the model's window.
  int64_t start(std::vector<int> prompt);

  int draw(const Sampling& sampling, Random random);  // the next token, which is not yet added
  std::vector<Candidate> likeliest(int64_t count);    // at temperature 1
  void add(int id);

  // Draws and adds tokens, and hands on their text as it comes, without what ended it.
  Written write(const Stops& stops, const Sampling& sampling, Random random,
                const std::function<void(const std::string&)>& out);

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

// The prompt and what a model makes of it, in one call.
std::string sample_text(Context& context, Model& model, const Tokenizer& tokenizer,
                        const std::vector<int>& prompt, int64_t tokens, const Sampling& sampling);

}  // namespace pop
