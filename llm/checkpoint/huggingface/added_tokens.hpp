// Added tokens, such as <|endoftext|> or <|user|>. No merge makes them: they are found in the text
// first, and only what lies between them is cut into pieces and merged. The rules are those of
// Hugging Face's library tokenizers.
#pragma once

#include <bitset>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace pop {

constexpr size_t longest_added_token = 1024;  // in bytes

struct AddedToken {
  std::string content;
  int id = -1;
  bool special = false;     // it steers the model, so a user's text gets it only if that is allowed
  bool normalized = false;  // it is looked for only in what the others have left
  bool single_word = false;             // it does not count inside a longer word
  bool lstrip = false, rstrip = false;  // it swallows the white space before it, or after it
};

class AddedTokens {
 public:
  struct Part {
    std::string_view text;
    const AddedToken* token;  // null for ordinary text
  };

  explicit AddedTokens(std::vector<AddedToken> tokens);
  size_t longest() const { return longest_; }

  // In two rounds: first at the tokens that are not normalized, and then the rest at the others.
  std::vector<Part> split(std::string_view text, bool allow_special) const;
  void split_once(std::vector<Part>& parts, std::string_view text, bool normalized,
                  bool allow_special) const;

  // Whether cutting the text here could change a token, now or when more text follows.
  bool reach(std::string_view text, size_t at) const;

 private:
  const AddedToken* longest_at(std::string_view text, bool normalized) const;

  // A trie. Nodes 0 and 1 are the roots of the tokens that are not normalized, and of the others.
  std::vector<AddedToken> tokens_;
  std::unordered_map<int64_t, int> child_;  // by 256 * node + byte
  std::vector<int> ends_at_ = {-1, -1};     // for each node, a place in tokens_, or -1
  std::bitset<256> first_bytes_;
  size_t longest_ = 0;
};

}  // namespace pop
