#include "01_embedding/tokenizers/words.hpp"

#include "common/support/utf8.hpp"

namespace pop {
namespace {

enum class Kind {
  letter,    // or a digit or an accent: a run of these is a word
  space,     // separates words and is dropped
  mark,      // punctuation, a symbol, the line end: a token by itself
  unspaced,  // of a script with no spaces between its words: also a token by itself
};

struct Range {
  char32_t first, last;
  Kind kind;
};

// A rough map of Unicode past ASCII. The first range that fits decides; the rest are letters.
constexpr Range ranges[] = {
    {0x80, 0xa0, Kind::space},         {0xa1, 0xbf, Kind::mark},
    {0xd7, 0xd7, Kind::mark},          {0xf7, 0xf7, Kind::mark},
    {0x60c, 0x61f, Kind::mark},        {0x964, 0x965, Kind::mark},  // Arabic, Devanagari
    {0xe00, 0xeff, Kind::unspaced},                                 // Thai, Lao
    {0x2000, 0x200b, Kind::space},     {0x2028, 0x202f, Kind::space},
    {0x205f, 0x205f, Kind::space},     {0x2010, 0x2bff, Kind::mark},
    {0x3000, 0x3000, Kind::space},     {0x2e80, 0x9fff, Kind::unspaced},  // Chinese, Japanese
    {0xf900, 0xfaff, Kind::unspaced},  {0xfeff, 0xfeff, Kind::space},
    {0xff00, 0xffef, Kind::unspaced},  {0xfffd, 0xfffd, Kind::mark},
    {0x1f000, 0x1faff, Kind::mark},  // emoji
    {0x20000, 0x3ffff, Kind::unspaced}};

Kind kind_of_first(std::string_view text) {
  if (text.empty()) return Kind::space;
  const char32_t code = utf8::first(text).code;
  if (code < 0x80) {
    if (code <= ' ' && code != '\n') return Kind::space;
    const bool letter = (code | 0x20) >= 'a' && (code | 0x20) <= 'z';
    return letter || (code >= '0' && code <= '9') ? Kind::letter : Kind::mark;
  }
  for (const Range& range : ranges) {
    if (code >= range.first && code <= range.last) return range.kind;
  }
  return Kind::letter;
}

bool among(std::string_view marks, std::string_view token) {
  return marks.find(token) != std::string_view::npos;
}

char32_t lower_case(char32_t code) {
  const auto in = [code](char32_t first, char32_t last) { return code >= first && code <= last; };
  if (in('A', 'Z') || (in(0xc0, 0xde) && code != 0xd7) || in(0x391, 0x3ab) || in(0x410, 0x42f)) {
    return code + 0x20;
  }
  if (in(0x400, 0x40f)) return code + 0x50;
  if (in(0x100, 0x12f) || in(0x132, 0x137) || in(0x14a, 0x177)) return code | 1;
  if (in(0x139, 0x148) || in(0x179, 0x17e)) return code + (code & 1);
  return code;
}

}  // namespace

std::string_view take_character(std::string_view& text) {
  if (text.empty()) return {};
  const utf8::Character character = utf8::first(text);
  const std::string_view bytes = text.substr(0, character.bytes);
  text.remove_prefix(character.bytes);
  return character.status == utf8::Character::valid ? bytes : utf8::replacement;
}

std::string_view take_word(std::string_view& text) {
  while (!text.empty() && kind_of_first(text) == Kind::space) take_character(text);
  if (text.substr(0, unknown_word.size()) == unknown_word) {
    text.remove_prefix(unknown_word.size());
    return unknown_word;
  }
  if (kind_of_first(text) != Kind::letter) return take_character(text);

  const std::string_view start = text;
  while (kind_of_first(text) == Kind::letter) {
    take_character(text);
    std::string_view ahead = text;  // an apostrophe between letters belongs to the word: don't
    if (among("'’", take_character(ahead)) && kind_of_first(ahead) == Kind::letter) text = ahead;
  }
  return start.substr(0, start.size() - text.size());
}

bool space_between_words(std::string_view previous, std::string_view next) {
  if (kind_of_first(previous) == Kind::unspaced || kind_of_first(next) == Kind::unspaced) {
    return false;
  }
  return !among("\n-([{“‘¿¡", previous) && !among("\n-.,;:!?)]}%”’…", next);
}

bool is_word(std::string_view token) {
  return kind_of_first(token) == Kind::letter || kind_of_first(token) == Kind::unspaced;
}

std::string lower_case(std::string_view text) {
  std::string result;
  while (!text.empty()) utf8::append(result, lower_case(utf8::first(take_character(text)).code));
  return result;
}

}  // namespace pop
