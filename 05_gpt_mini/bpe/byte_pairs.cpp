#include "05_gpt_mini/bpe/byte_pairs.hpp"

#include "common/support/utf8.hpp"

namespace pop {
namespace {

// A byte that is a visible character of Latin-1 stands for itself. The other 68 get the code points
// from 256 on, in order. Ids follow the order of the code points.
struct Alphabet {
  std::array<char32_t, 256> code_of_byte{};
  std::array<int, 256 + 68> byte_of_code{};

  constexpr Alphabet() {
    for (int& byte : byte_of_code) byte = -1;
    char32_t spare = 256;
    for (int byte = 0; byte < 256; ++byte) {
      const bool visible = (byte > 0x20 && byte < 0x7f) || (byte > 0xa0 && byte != 0xad);
      code_of_byte[byte] = visible ? byte : spare++;
      byte_of_code[code_of_byte[byte]] = byte;
    }
  }
};
constexpr Alphabet alphabet;

}  // namespace

BytePairs::BytePairs(std::vector<std::string> tokens, std::vector<Merge> merges, bool whole_first)
    : tokens_(std::move(tokens)), merges_(std::move(merges)) {
  id_of_byte_.fill(-1);
  for (int id = 0; id < static_cast<int>(tokens_.size()); ++id) {
    if (tokens_[id].size() == 1) id_of_byte_[static_cast<unsigned char>(tokens_[id][0])] = id;
  }
  // Most pieces of a text are whole tokens, so their merging is done here, once.
  std::vector<int> ids;
  whole_.reserve(tokens_.size());
  for (int id = 0; id < static_cast<int>(tokens_.size()); ++id) {
    if (!whole_first) merge_piece(ids, tokens_[id]);
    if (whole_first || ids == std::vector{id}) whole_.emplace(tokens_[id], id);
  }
}

// [region encode]
void BytePairs::merge_piece(std::vector<int>& ids, std::string_view piece) const {
  ids.clear();
  for (const unsigned char byte : piece) {
    if (has(byte)) ids.push_back(id_of_byte_[byte]);
  }
  merges_.apply(ids);
}

void BytePairs::encode(std::vector<int>& ids, std::string_view text, const Pattern* pattern) const {
  std::vector<int> merged;
  Pieces pieces(text, pattern);
  for (std::string_view piece = pieces.next(); !piece.empty(); piece = pieces.next()) {
    if (const auto whole = whole_.find(piece); whole != whole_.end()) {
      ids.push_back(whole->second);
    } else {
      merge_piece(merged, piece);
      ids.insert(ids.end(), merged.begin(), merged.end());
    }
  }
}
// [endregion]

std::string spell(std::string_view bytes) {
  std::string spelling;
  for (const unsigned char byte : bytes) utf8::append(spelling, alphabet.code_of_byte[byte]);
  return spelling;
}

std::string unspell(std::string_view spelling) {
  std::string bytes;
  while (!spelling.empty()) {
    const utf8::Character letter = utf8::first(spelling);
    if (letter.code < alphabet.byte_of_code.size() && alphabet.byte_of_code[letter.code] >= 0) {
      bytes += static_cast<char>(alphabet.byte_of_code[letter.code]);
    } else {
      bytes += spelling.substr(0, letter.bytes);
    }
    spelling.remove_prefix(letter.bytes);
  }
  return bytes;
}

std::vector<std::string> byte_tokens() {
  std::vector<std::string> tokens;
  for (const int byte : alphabet.byte_of_code) {
    if (byte >= 0) tokens.emplace_back(1, static_cast<char>(byte));
  }
  return tokens;
}

}  // namespace pop
