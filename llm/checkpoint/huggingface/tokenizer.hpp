// GPT-2's kind of tokenizer, which Llama 3, Qwen and SmolLM2 have too: byte pairs, the tokens that
// were added to them, and the files in which transformers keeps both. Its kind() is "gpt2".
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

#include "01_embedding/tokenizer.hpp"
#include "05_gpt_mini/bpe/byte_pairs.hpp"
#include "llm/checkpoint/huggingface/added_tokens.hpp"
#include "llm/checkpoint/huggingface/pre_tokenizer.hpp"

namespace pop {

constexpr int gpt2_vocabulary_size = 50257;
constexpr std::string_view end_of_text_mark = "<|endoftext|>";

struct TokenizerFiles {
  std::vector<std::string> spellings;  // of each token, as in vocab.json
  std::vector<Merge> merges;
  PreTokenizer pre_tokenizer;
  bool ignore_merges = false;     // for a piece that is a token already
  std::vector<AddedToken> added;  // one that the vocabulary has too keeps its id there

  int end_of_text = -1;
  std::vector<int> opening;  // stands before every text
  int empty_prompt = -1;
  std::vector<int> stops;
  std::optional<int> model_vocabulary;  // the rows of the embedding, if there is a model

  std::string chat_template;                 // empty if there is none
  std::map<std::string, std::string> roles;  // such as "eos_token", with that token's text

  std::map<std::string, std::string> passed_on;  // the other files, by name, to save as they are

  // `path` is a tokenizer's folder, or its merges.txt or tokenizer.json. Under another name, such a
  // file stands alone. `model` is the model's folder, if that is elsewhere.
  static TokenizerFiles read(const std::string& path, const std::string& model);

  // A tokenizer that was just learned. <|endoftext|> comes after its tokens.
  static TokenizerFiles of(const std::vector<std::string>& tokens, std::vector<Merge> merges);

  void write(const std::string& folder) const;
};

class BpeTokenizer : public Tokenizer {
 public:
  explicit BpeTokenizer(TokenizerFiles files);

  std::vector<int> encode(std::string_view text) const override;  // threads may share the object
  std::vector<int> encode_rest(std::string_view text) const override;
  std::vector<int> encode_rest(std::string_view text, bool allow_special) const;
  std::vector<std::string> unknown_in(std::string_view text) const override;  // they are skipped
  int vocabulary_size() const override { return static_cast<int>(tokens_.size()); }
  const std::string& token(int id) const override { return tokens_.at(id); }
  int unknown_id() const override { return -1; }
  int end_of_text_id() const override { return files_.end_of_text; }
  int empty_prompt_id() const override { return files_.empty_prompt; }
  std::vector<int> stop_ids() const override { return files_.stops; }
  std::string kind() const override { return "gpt2"; }
  void save(const std::string& folder) const override { files_.write(folder); }

  void allow_special() override { allows_special_ = true; }
  bool allows_special() const override { return allows_special_; }
  std::string special_in(std::string_view text) const override;
  std::vector<int> special_ids() const;
  int id_of(const AddedToken& token) const;  // throws InputError if the model lacks it

  // A place near the end of a text such that encoding both sides apart gives the same tokens as
  // encoding them together, whatever follows. 0 if there is none.
  size_t last_safe_cut(std::string_view text) const;

  const BytePairs& pairs() const { return pairs_; }
  const AddedTokens& added() const { return added_; }
  const TokenizerFiles& files() const { return files_; }

 private:
  bool ends_a_piece(std::string_view text, size_t at) const;

  TokenizerFiles files_;
  BytePairs pairs_;
  AddedTokens added_;
  std::vector<std::string> tokens_;
  bool allows_special_ = false;
};

// From a folder that has merges.txt (with or without vocab.json) or tokenizer.json, or from the
// path of either file, under any name. If its model is in another folder, `model` names that.
bool has_bpe(const std::string& folder);
std::unique_ptr<BpeTokenizer> load_bpe(const std::string& path, const std::string& model = "");

bool is_tokenizer_file(const std::string& name);  // whether save() may write one of this name

// What --merges names. If that is empty, GPT-2's own, from the data folder; if they are not there,
// the error gives the command that fetches them.
std::unique_ptr<BpeTokenizer> gpt2_tokenizer(const std::string& merges = "");

// Learns merges from a text until there are `vocabulary_size` tokens, the 256 bytes and the end of
// text among them. It stops short if no pair occurs twice: the caller should say so.
std::unique_ptr<BpeTokenizer> train_bpe(std::string_view text, int64_t vocabulary_size);

}  // namespace pop
