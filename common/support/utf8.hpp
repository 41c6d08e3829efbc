// UTF-8 writes a character, whose number is its code point, as one to four bytes.
#pragma once

#include <string>
#include <string_view>

namespace pop::utf8 {

constexpr std::string_view replacement = "\xef\xbf\xbd";  // U+FFFD, for what cannot be shown

struct Character {
  enum Status { valid, unfinished, invalid };  // unfinished: more bytes could make it valid
  Status status;
  size_t bytes;  // at least 1
  char32_t code;
};

Character first(std::string_view text);  // of a text that is not empty
void append(std::string& text, char32_t code);

size_t valid_prefix(std::string_view text);  // the bytes before the first fault; all if none
std::string mended(std::string_view text);   // with U+FFFD in place of each fault

}  // namespace pop::utf8
