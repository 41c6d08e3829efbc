// Turns an asm statement into a call: see include/emulator/ptx.h. The host's own assembly stays.
#include "tools/emulator/rewriter/inline_ptx.hpp"

#include <algorithm>
#include <cctype>

#include "tools/emulator/ptx/instruction_set.hpp"
#include "tools/emulator/rewriter/rules.hpp"

namespace pop_emulator {
namespace {

constexpr std::string_view asm_keywords = "asm __asm__ __asm";
constexpr std::string_view asm_qualifiers = "volatile __volatile__ __volatile";
constexpr char from_macro = '\1';  // stands for text that only the preprocessor knows

bool is_string(const Token& token) {
  return token.kind == Token::literal && token.text.back() == '"';
}
bool is_colon(const Token& token) { return token.is_one_of(": ::"); }

// Only in an asm statement does a bracket follow a string.
bool is_operand(const Source& source, int i) {
  return is_string(source[i]) && source[i + 1].is("(");
}

// The r of "=r", or 0 if PTX has no such constraint.
char constraint_letter(const Token& token) {
  std::string_view rest = token.text.substr(1);
  rest.remove_prefix(std::min(rest.find_first_not_of("=+& "), rest.size()));
  return rest.size() == 2 && std::string_view("hrlfdnC").find(rest[0]) != rest.npos ? rest[0] : 0;
}

// The tokens between this bracket and its partner, but for those in further brackets.
std::vector<int> outermost_tokens(const Source& source, int open) {
  std::vector<int> tokens;
  for (int i = open + 1, close = source.partner(open); i < close; ++i) {
    if (source[i].in_directive != source[open].in_directive) continue;
    tokens.push_back(i);
    if (source[i].is_one_of("( [ {")) i = std::max(i, source.partner(i));
  }
  return tokens;
}

int keyword_before(const Source& source, int open) {
  const int i = open - 1 - source[open - 1].is_one_of(asm_qualifiers);
  return source[i].is_one_of(asm_keywords) ? i : -1;
}

// Does this ( follow asm, or a macro that hands its arguments on to asm?
bool opens_statement(const Source& source, int open) {
  if (!source[open].is("(")) return false;
  if (keyword_before(source, open) >= 0) return true;
  if (source[open - 1].kind != Token::word || source[open - 1].is("for")) return false;
  if (!is_string(source[open + 1]) && !is_string(source[open + 2])) return false;
  bool after_string = false;
  for (const int i : outermost_tokens(source, open)) {
    if (source[i].is("?")) return false;
    if (is_colon(source[i]) && (after_string || is_operand(source, i + 1))) return true;
    after_string = is_string(source[i]);
  }
  return false;
}

// With a blank for each escape, but a line's end for \n.
std::string text_of_statement(const Source& source, int open) {
  std::string text;
  for (int i = open + 1, close = source.partner(open); i < close && !is_colon(source[i]); ++i) {
    const std::string_view token = source[i].text;
    if (source[i].in_directive != source[open].in_directive) return {from_macro};
    if (!is_string(source[i]) || token[0] != '"') {
      text += from_macro;
      continue;
    }
    for (size_t at = 1; at + 1 < token.size(); ++at) {
      text += token[at] != '\\' ? token[at] : token[++at] == 'n' ? '\n' : ' ';
    }
  }
  return text;
}

std::string without_comments(std::string text) {
  for (const auto& [start, end] : {std::pair("/*", "*/"), std::pair("//", "\n")}) {
    for (size_t at; (at = text.find(start)) != text.npos;) {
      const size_t stop = text.find(end, at + 2);
      text.replace(at, stop == text.npos ? stop : stop + std::string_view(end).size() - at, " ");
    }
  }
  return text;
}

// Each as far as it is known, and only if its opcode is.
std::vector<std::string> mnemonics_in(const std::string& statement) {
  std::string text = without_comments(statement);
  for (char& c : text) c = c == '\n' || c == '\t' || c == '{' || c == '}' ? ' ' : c;
  std::vector<std::string> mnemonics;
  for (std::string_view rest = text; !rest.empty();) {
    for (std::string_view line = ptx::next_part(rest, ';'); !line.empty();) {
      std::string_view word = ptx::next_part(line, ' ');
      const size_t colon = word.find(':');
      if (colon < word.find('.')) word.remove_prefix(colon + 1);  // a label
      if (word.empty() || word[0] == '@' || line.substr(0, 1) == ":") continue;
      const size_t unknown = std::min(word.find(from_macro), word.find('%'));
      if (std::isalpha(static_cast<unsigned char>(word[0])) && word.find('.') <= unknown) {
        mnemonics.emplace_back(word.substr(0, std::min(unknown, word.find('['))));
      }
      break;
    }
  }
  return mnemonics;
}

// The strings in the arguments of what looks like a macro, which may paste them into a statement.
std::string text_for_macro(const Source& source, int name) {
  if (source[name].text.find_first_of("abcdefghijklmnopqrstuvwxyz") != std::string_view::npos)
    return "";
  std::string text;
  for (const int i : outermost_tokens(source, name + 1)) {
    const std::string_view token = source[i].text;
    if (!is_string(source[i]) || std::count(token.begin(), token.end(), '.') < 2) continue;
    text.append(token.substr(1, token.size() - 2)).append(";");
  }
  return text;
}

bool is_in_device_function(const Source& source, int i) {
  for (int mark = i; mark >= 0; --mark) {
    if (!source[mark].is_one_of("__global__ __device__")) continue;
    const int body = body_of_function(source, mark);
    if (body >= 0 && body < i) return source.partner(body) > i;
  }
  return false;
}

// Nearly every instruction of PTX has a dot in it, and those of a CPU have none.
bool is_for_host(const Source& source, int open) {
  if (is_in_device_function(source, open)) return false;
  for (const int i : outermost_tokens(source, open)) {
    if (is_operand(source, i) && !constraint_letter(source[i])) return true;
  }
  const std::vector<std::string> mnemonics = mnemonics_in(text_of_statement(source, open));
  return !mnemonics.empty() && std::none_of(mnemonics.begin(), mnemonics.end(), [](auto& name) {
    return name.find('.') != name.npos || name == "trap" || name == "exit";
  });
}

bool is_only_barrier(const Source& source, int open) {
  if (keyword_before(source, open) < 0 || !text_of_statement(source, open).empty()) return false;
  const std::vector<int> tokens = outermost_tokens(source, open);
  return std::none_of(tokens.begin(), tokens.end(),
                      [&](int i) { return source[i].kind == Token::word; });
}

// Its outputs stay in memory, so that the checker sees no access to them.
void rewrite_barrier(Source& source, int open) {
  for (const int i : outermost_tokens(source, open)) {
    if (!is_operand(source, i) || !constraint_letter(source[i])) continue;
    const char mode = source[i].text[1];
    source.replace(i, mode == '+' || mode == '=' ? "\"+m\"" : "\"g\"");
  }
}

void rewrite_colon(Source& source, int i) {
  source.replace(i, source[i].is(":") ? " POP_PTX_COLON " : " POP_PTX_COLON POP_PTX_COLON ");
}

void rewrite_operand(Source& source, int i) {
  const char letter = constraint_letter(source[i]), mode = source[i].text[1];
  if (!letter) return;
  source.replace(i, mode == '+' ? " POP_PTX_IN_OUT" : mode == '=' ? " POP_PTX_OUT" : " POP_PTX_IN");
  source.replace(i + 1, std::string("('") + letter + "', ");
}

void rewrite_statement(Source& source, int open) {
  const int keyword = keyword_before(source, open), first = keyword < 0 ? open - 1 : keyword;
  for (const std::string& mnemonic : mnemonics_in(text_of_statement(source, open))) {
    if (!ptx::is_covered(mnemonic)) refuse(source, first, "the PTX instruction " + mnemonic);
  }
  if (keyword >= 0) {
    source.erase(keyword, open - 1);
    source.replace(keyword, "POP_PTX");
  }
  bool in_text = true;
  for (const int i : outermost_tokens(source, open)) {
    if (is_colon(source[i])) {
      rewrite_colon(source, i);
      in_text = false;
    } else if (is_operand(source, i)) {
      const std::string name(source[i].text.substr(1, source[i].text.size() - 2));
      if (!constraint_letter(source[i])) refuse(source, first, "the asm constraint " + name);
      rewrite_operand(source, i);
      if (source[i - 1].is(")")) source.insert_before(i, ",");  // which nvcc does not miss
    } else if (!in_text && is_string(source[i])) {              // a clobber
      source.erase(i, i + source[i + 1].is(","));
    }
  }
}

}  // namespace

int rewrite_inline_ptx(Source& source, int i) {
  if (opens_statement(source, i)) {
    if (is_only_barrier(source, i)) {
      rewrite_barrier(source, i);
    } else if (!is_for_host(source, i)) {
      rewrite_statement(source, i);
    }
    return std::max(i, source.partner(i));
  }
  if (!source[i].in_directive) return i;

  // Pieces of a statement, in macros of their own.
  if (is_operand(source, i)) rewrite_operand(source, i);
  if (is_colon(source[i]) && is_operand(source, i + 1)) rewrite_colon(source, i);
  const int last = i + source[i + 1].is_one_of(asm_qualifiers);
  if (source[i].is_one_of(asm_keywords) && !source[i - 1].is_one_of("define ifdef ifndef undef") &&
      source[last + 1].kind == Token::end && last > i) {
    source.erase(i, last);
    source.replace(i, "POP_PTX");
  }
  return i;
}

PtxNeed newest_instruction(const Source& source, int i) {
  const int open = i + 1 + source[i + 1].is_one_of(asm_qualifiers);
  if (source[i].is_one_of(asm_qualifiers) || !source[open].is("(")) return {};
  const std::string text =
      opens_statement(source, open) ? text_of_statement(source, open) : text_for_macro(source, i);
  PtxNeed need{75, "", source[i].is_one_of(asm_keywords)};
  for (const std::string& mnemonic : mnemonics_in(text)) {
    const int oldest = ptx::oldest_architecture(mnemonic);
    if (oldest > need.architecture && ptx::is_covered(mnemonic))
      need = {oldest, mnemonic, need.certain};
  }
  for (const char* special : {"%cluster", "%ncluster"}) {
    if (text.find(special) != text.npos) need = {90, "a cluster's register", need.certain};
  }
  return need;
}

}  // namespace pop_emulator
