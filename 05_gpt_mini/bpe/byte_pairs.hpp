// Byte-pair encoding, as GPT-2 does it. A text starts as its bytes, and a learned list of merges
// joins neighbours into longer tokens. Any bytes can be encoded, so there is no unknown token.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <unordered_map>

#include "05_gpt_mini/bpe/merges.hpp"
#include "05_gpt_mini/bpe/pieces.hpp"

namespace pop {

class BytePairs {
 public:
  // `tokens` holds each id's bytes. A single byte that is not among them is skipped in a text.
  // With `whole_first`, a piece that is a token stays one, whether or not the merges lead to it.
  BytePairs(std::vector<std::string> tokens, std::vector<Merge> merges, bool whole_first = false);
  BytePairs(const BytePairs&) = delete;
  BytePairs& operator=(const BytePairs&) = delete;

  // Appends to `ids`.
  void encode(std::vector<int>& ids, std::string_view text, const Pattern* pattern = nullptr) const;
  void merge_piece(std::vector<int>& ids, std::string_view piece) const;
  bool has(unsigned char byte) const { return id_of_byte_[byte] >= 0; }

 private:
  std::vector<std::string> tokens_;
  Merges merges_;
  std::array<int, 256> id_of_byte_{};
  std::unordered_map<std::string_view, int> whole_;  // the pieces that end up as a single token
};

// Learns merges from a text until there are `most` tokens, or no pair occurs twice.
struct Learned {
  std::vector<std::string> tokens;
  std::vector<Merge> merges;
};
Learned learn_merges(std::string_view text, size_t most);

// GPT-2's files spell every byte as a visible character: a space is Ġ, a line end is Ċ.
std::string spell(std::string_view bytes);
std::string unspell(std::string_view spelling);  // other characters stay as they are

std::vector<std::string> byte_tokens();  // the first 256 tokens, in GPT-2's order

}  // namespace pop
