// A sampler's tokens as streamed text, up to an end token or a stop text.
#pragma once

#include <functional>

#include "03_training_loop/sampler/sampler.hpp"

namespace pop {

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

// Draws and adds tokens, and hands on their text as it comes, without what ended it.
Written write_text(Sampler& sampler, const Tokenizer& tokenizer, const Stops& stops,
                   const Sampling& sampling, Random random,
                   const std::function<void(const std::string&)>& out);

// The prompt and what a model makes of it, in one call.
std::string sample_text(Context& context, Model& model, const Tokenizer& tokenizer,
                        const std::vector<int>& prompt, int64_t tokens, const Sampling& sampling);

}  // namespace pop
