// A conversation with a model, on one KV cache.
#pragma once

#include "llm/chat/generation.hpp"
#include "llm/chat/template.hpp"
#include "llm/commands/writing.hpp"

namespace pop {

struct ChatSettings {
  Generation generation;
  int64_t context = 0;            // the most tokens of a conversation and its next answer
  std::string system;             // if empty, the template may add one of its own
  std::vector<std::string> stop;  // texts that end an answer
};

struct Answer : Written {      // its reason may also be "context" or "interrupted"
  int64_t prompt_tokens = 0;   // of the whole conversation before it
  int64_t cached_tokens = 0;   // those of them that the KV cache had already
  int64_t dropped_turns = 0;   // to make room for it
  double prefill_seconds = 0;  // until its first token
  double decode_seconds = 0;   // for the others
};

class Chat {
 public:
  Chat(Context& context, Model& model, const ChatTemplate& layout, ChatSettings settings);

  // `out` is called after each token, with the text that it completes, and returns whether to go
  // on. If this throws InputError, the conversation is as it was.
  Answer answer(const std::string& message, const std::function<bool(const std::string&)>& out);

 private:
  std::vector<int> fit(Messages& messages) const;

  const BpeTokenizer& tokenizer_;
  const ChatTemplate& template_;
  const ChatSettings settings_;
  Sampler sampler_;
  Random random_;
  Messages messages_;
  int64_t turns_ = 0;
};

}  // namespace pop
