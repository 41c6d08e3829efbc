// A chat model continues a text, like any other. Its chat template, a small program in Jinja that
// comes with its tokenizer, lays a conversation out as the text that the model was tuned on.
#pragma once

#include "common/support/process.hpp"
#include "llm/checkpoint/huggingface/tokenizer.hpp"

namespace pop {

struct Message {
  std::string role;  // "system", "user" or "assistant"
  std::string content;
};
using Messages = std::vector<Message>;

struct Transcript {
  Messages messages;
  bool opens_answer = true;  // transformers' add_generation_prompt
};

class ChatTemplate {
 public:
  // Throws InputError if the tokenizer, which came from `folder`, has no template.
  ChatTemplate(const Tokenizer& tokenizer, const std::string& folder);

  // The ids of each. Only the template can write a special token: in a message it is text, unless
  // the tokenizer allows special tokens. A call starts Python once, so give it all that you have.
  std::vector<std::vector<int>> encode(const std::vector<Transcript>& transcripts) const;

  const BpeTokenizer& tokenizer() const { return *tokenizer_; }

 private:
  std::vector<std::string> render(const std::vector<Transcript>& transcripts) const;

  const BpeTokenizer* tokenizer_;
  std::string name_;
  Words python_;
};

// How many tokens the two begin with alike.
size_t shared_start(const std::vector<int>& a, const std::vector<int>& b);

}  // namespace pop
