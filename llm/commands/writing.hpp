// A sampler's tokens as streamed text, up to an end token or a stop text.
#pragma once

#include <functional>

#include "03_training_loop/sampler/sampler.hpp"
#include "common/support/cli/output.hpp"

namespace pop {

// Writing ends at whichever of these comes first.
struct Stops {
  int64_t tokens = 0;
  std::vector<int> ids = {};            // end tokens
  std::vector<std::string> texts = {};  // none of them empty
};

struct Written {
  std::string text;      // without what ended it
  std::vector<int> ids;  // with the one that ended it
  std::string reason;    // "length", "eos" or "stop"
};

// Turns the tokens of one text into characters as they come, and knows when it has ended.
class Writer {
 public:
  // The `silent` tokens give no text.
  Writer(const Tokenizer& tokenizer, const Stops& stops, const std::vector<int>& prompt,
         std::vector<int> silent = {});

  std::string push(int id);  // returns the text that is sure by now
  std::string finish();      // and the rest
  bool done() const;
  const Written& written() const { return written_; }

 private:
  std::string release(const std::string& piece);

  const Stops& stops_;
  std::vector<int> silent_;
  TextStream stream_;
  std::string waiting_;  // which may be the start of a stop text
  Written written_ = {"", {}, "length"};
};

using ShowText = std::function<void(const std::string&)>;

// Draws and adds tokens, and hands on their text as it comes.
Written write_text(Sampler& sampler, const Tokenizer& tokenizer, const Stops& stops,
                   const Sampling& sampling, Random random, const ShowText& out);

// The same for a sampler that has branched, with one of `randoms` for each text. Shows the first.
std::vector<Written> write_texts(Sampler& sampler, const Tokenizer& tokenizer, const Stops& stops,
                                 const Sampling& sampling, const std::vector<Random>& randoms,
                                 const ShowText& out);

// The prompt and what a model makes of it, in one call.
std::string sample_text(Context& context, Model& model, const Tokenizer& tokenizer,
                        const std::vector<int>& prompt, int64_t tokens, const Sampling& sampling);

void expect_utf8(const std::string& text, const char* what);

// Names what a tokenizer does not read as the prompt's writer may expect.
void note_unusual_tokens(Output& output, const Tokenizer& tokenizer, const std::string& prompt);

}  // namespace pop
