// A tokenizer cuts text into tokens and gives each a number, its id. A model sees only the ids.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace pop {

// [region interface]
class Tokenizer {
 public:
  virtual ~Tokenizer() = default;

  virtual std::vector<int> encode(std::string_view text) const = 0;
  std::string decode(const std::vector<int>& ids) const;  // refuses an id outside the vocabulary

  virtual int vocabulary_size() const = 0;             // ids run from 0 to this, less one
  virtual const std::string& token(int id) const = 0;  // its bytes
  virtual int unknown_id() const = 0;      // for all that the vocabulary lacks; -1 if it lacks none
  virtual int end_of_text_id() const = 0;  // stands between two texts
  // [endregion]

  virtual std::string kind() const = 0;                    // as --tokenizer spells it
  virtual void save(const std::string& folder) const = 0;  // into a folder that exists

  // The pieces of the text that encode() makes unknown, each once, in order of appearance.
  virtual std::vector<std::string> unknown_in(std::string_view /*text*/) const { return {}; }

  // Whether decode() puts a space between these two tokens.
  virtual bool space_between(int /*previous*/, int /*next*/) const { return false; }

  // The rest matters only to a tokenizer with special tokens, such as stage 05's <|endoftext|>.

  // For a text that goes on from another. Only encode() puts a start token in front, if any.
  virtual std::vector<int> encode_rest(std::string_view text) const { return encode(text); }

  virtual int empty_prompt_id() const { return end_of_text_id(); }
  virtual std::vector<int> stop_ids() const { return {}; }  // sampling ends at any of these

  // A text that spells a special token is just text, until this is called.
  virtual void allow_special();  // throws InputError if there are none
  virtual bool allows_special() const { return false; }
  virtual std::string special_in(std::string_view /*text*/) const { return ""; }  // read as text
};

// The two tokenizers of this stage learn their vocabulary from a text. Id 0 is the unknown token.
// Id 1 is the line end, which also serves as the end of a text. The other ids go to the text's
// tokens, commonest first, until there are `most` in all.
constexpr int largest_vocabulary = 1 << 20;

// A token is one character (a code point). The unknown one is written as U+FFFD.
std::unique_ptr<Tokenizer> char_tokenizer(std::string_view text, int most = largest_vocabulary);

// A token is a word, a punctuation mark, a line end, or one character of a script that puts no
// spaces between words. A word that the vocabulary has only in another case gets that word's id.
// The unknown one is written as <unk>.
std::unique_ptr<Tokenizer> word_tokenizer(std::string_view text, int most = largest_vocabulary);

// Either of the two, from the file vocabulary.json that save() left in the folder.
bool has_vocabulary(const std::string& folder);
std::unique_ptr<Tokenizer> load_vocabulary(const std::string& folder);

// Decodes ids one at a time, as a model makes them. A token of bytes can end in the middle of a
// character; such bytes wait for the next token, so all that comes out is valid UTF-8.
class TextStream {
 public:
  explicit TextStream(const Tokenizer& tokenizer) : tokenizer_(tokenizer) {}

  std::string push(int id);  // the text that this token completes
  std::string finish();      // U+FFFD if a character was left unfinished

 private:
  const Tokenizer& tokenizer_;
  int previous_ = -1;
  std::string waiting_;
};

}  // namespace pop
