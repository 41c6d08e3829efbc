// The files in which transformers keeps a tokenizer, and what they come to.
//
//   merges.txt, vocab.json     the merges; the ids, which may also follow from the merges alone
//   tokenizer.json             both in one, with the added tokens and the way that text is cut
//   tokenizer_config.json      which token ends a text, pads it, ...; perhaps the added tokens
//   special_tokens_map.json,   where older versions keep those two
//     added_tokens.json
//   chat_template.jinja        how a conversation is laid out
//   generation_config.json     where sampling begins and stops; without it, config.json tells
#pragma once

#include <map>
#include <optional>

#include "05_gpt_mini/bpe/merges.hpp"
#include "05_gpt_mini/huggingface/added_tokens.hpp"

namespace pop {

struct TokenizerFiles {
  std::vector<std::string> spellings;  // of each token, as in vocab.json
  std::vector<Merge> merges;
  std::vector<AddedToken> added;  // one that the vocabulary has too keeps its id there

  int end_of_text = -1;
  std::vector<int> opening;  // stands before every text
  int empty_prompt = -1;
  std::vector<int> stops;
  std::optional<int> model_vocabulary;  // the rows of the embedding, if there is a model

  std::map<std::string, std::string>
      passed_on;  // the other files, by name, to be saved as they are

  // `path` is a tokenizer's folder, or its merges.txt or tokenizer.json. Under another name, such a
  // file stands alone. `model` is the model's folder, if that is elsewhere.
  static TokenizerFiles read(const std::string& path, const std::string& model);

  // A tokenizer that was just learned. <|endoftext|> comes after its tokens.
  static TokenizerFiles of(const std::vector<std::string>& tokens, std::vector<Merge> merges);

  void write(const std::string& folder) const;
};

}  // namespace pop
