#include "tools/emulator/rewriter/tokens.hpp"

#include <algorithm>
#include <cctype>

namespace pop_emulator {
namespace {

bool is_word_character(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::isalnum(byte) || c == '_' || c == '$' || byte >= 0x80;
}

bool begins(std::string_view text, std::string_view start) {
  return text.substr(0, start.size()) == start;
}

size_t length_through(std::string_view text, std::string_view closing, size_t from) {
  const size_t at = text.find(closing, from);
  return at == text.npos ? text.size() : at + closing.size();
}

// Up to the first `stop` or line end that has no backslash before it.
size_t length_until(std::string_view text, char stop) {
  size_t n = 1;
  while (n < text.size() && text[n] != stop && text[n] != '\n') n += text[n] == '\\' ? 2 : 1;
  return std::min(n, text.size());
}

size_t length_of_blank(std::string_view text) {
  if (begins(text, "//")) return length_until(text, '\n');
  if (begins(text, "/*")) return length_through(text, "*/", 2);
  if (begins(text, "\\\n")) return 2;
  return std::isspace(static_cast<unsigned char>(text[0])) ? 1 : 0;
}

Token first_token(std::string_view text) {
  if (text[0] == '"' || text[0] == '\'') {
    const size_t n = length_until(text, text[0]);
    return {Token::literal, text.substr(0, n + begins(text.substr(n), text.substr(0, 1))), false};
  }
  if (!is_word_character(text[0])) {
    const bool pair = begins(text, "::") || begins(text, "->") || begins(text, "##");
    return {Token::symbol, text.substr(0, pair ? 2 : 1), false};
  }

  const bool number = text[0] >= '0' && text[0] <= '9';  // which may have separators: 1'000
  size_t n = 0;
  while (n < text.size() && (is_word_character(text[n]) || (number && text[n] == '\''))) ++n;
  const Token token{number ? Token::literal : Token::word, text.substr(0, n), false};
  if (!token.is_one_of("R u8R uR UR LR") || !begins(text.substr(n), "\"")) return token;

  const std::string delimiter(text.substr(n + 1, text.find('(', n) - n - 1));
  return {Token::literal, text.substr(0, length_through(text, ")" + delimiter + '"', n)), false};
}

}  // namespace

bool Token::is_one_of(std::string_view words) const {
  while (!words.empty()) {
    const size_t n = std::min(words.find(' '), words.size());
    if (text == words.substr(0, n)) return true;
    words.remove_prefix(std::min(n + 1, words.size()));
  }
  return false;
}

Source::Source(std::string_view text) : text_(text) {
  bool in_directive = false;
  while (!text.empty()) {
    if (text[0] == '\n' && in_directive) {
      tokens_.push_back({Token::end, text.substr(0, 0), true});
      in_directive = false;
    }
    if (const size_t blank = length_of_blank(text)) {
      text.remove_prefix(blank);
      continue;
    }
    Token token = first_token(text);
    token.in_directive = in_directive = in_directive || token.is("#");
    tokens_.push_back(token);
    text.remove_prefix(token.text.size());
  }
  edits_.resize(tokens_.size());
}

const Token& Source::operator[](int i) const {
  static const Token outside{Token::end, "", false};
  return i >= 0 && i < size() ? tokens_[i] : outside;
}

bool Source::touches_next(int i) const {
  return (*this)[i].text.data() + (*this)[i].text.size() == (*this)[i + 1].text.data();
}

int Source::partner(int i) const {
  constexpr std::string_view brackets = "([{}])";
  const size_t which = (*this)[i].kind == Token::symbol ? brackets.find(tokens_[i].text) : 6;
  if (which >= 6) return -1;
  const std::string_view other = brackets.substr(5 - which, 1);
  for (int j = i, depth = 0; j >= 0 && j < size(); j += which < 3 ? 1 : -1) {
    depth += tokens_[j].is(tokens_[i].text) - tokens_[j].is(other);
    if (depth == 0) return j;
  }
  return -1;
}

void Source::replace(int i, std::string text) {
  for (const char c : tokens_[i].text) {  // a string may span lines
    if (c == '\n') text += tokens_[i].in_directive ? "\\\n" : "\n";
  }
  edits_[i].replacement = std::move(text);
  edits_[i].replaced = true;
}

void Source::erase(int first, int last) {
  for (int i = first; i <= last; ++i) replace(i, "");
}

void Source::insert_before(int i, const std::string& text) { edits_[i].before += text; }
void Source::insert_after(int i, const std::string& text) { edits_[i].after += text; }

std::string Source::edited() const {
  std::string result;
  const char* copied = text_.data();
  for (int i = 0; i < size(); ++i) {
    const std::string_view token = tokens_[i].text;
    result.append(copied, token.data()).append(edits_[i].before);
    result.append(edits_[i].replaced ? edits_[i].replacement : token).append(edits_[i].after);
    copied = token.data() + token.size();
  }
  return result.append(copied, text_.data() + text_.size());
}

std::string string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\' || c == '\n') literal += '\\';
    literal += c == '\n' ? 'n' : c;
  }
  return literal + '"';
}

}  // namespace pop_emulator
