#include "common/support/utf8.hpp"

namespace pop::utf8 {

// The first byte gives the length, and each further one, 10xxxxxx, six more bits. The range of the
// second byte rules out needlessly long forms, UTF-16's surrogates, and codes past U+10FFFF.
Character first(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return {Character::valid, 1, lead};
  if (lead < 0xc2 || lead > 0xf4) return {Character::invalid, 1, 0xfffd};

  const size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  int low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  int high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
  char32_t code = lead & (0x7f >> length);
  for (size_t i = 1; i < length; ++i, low = 0x80, high = 0xbf) {
    if (i == text.size()) return {Character::unfinished, i, 0xfffd};
    const auto byte = static_cast<unsigned char>(text[i]);
    if (byte < low || byte > high) return {Character::invalid, i, 0xfffd};
    code = code << 6 | (byte & 0x3f);
  }
  return {Character::valid, length, code};
}

void append(std::string& text, char32_t code) {
  constexpr int leads[] = {0x00, 0xc0, 0xe0, 0xf0};
  int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  text += static_cast<char>(leads[more] | code >> 6 * more);
  while (more-- > 0) text += static_cast<char>(0x80 | (code >> 6 * more & 0x3f));
}

size_t valid_prefix(std::string_view text) {
  size_t at = 0;
  while (at < text.size()) {
    if (static_cast<unsigned char>(text[at]) < 0x80) {  // by far the commonest case
      ++at;
      continue;
    }
    const Character character = first(text.substr(at));
    if (character.status != Character::valid) break;
    at += character.bytes;
  }
  return at;
}

std::string mended(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const Character character = first(text);
    append(result, character.code);
    text.remove_prefix(character.bytes);
  }
  return result;
}

}  // namespace pop::utf8
