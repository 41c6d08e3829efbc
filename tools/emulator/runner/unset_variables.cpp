// g++ warns of a variable that was never set only when it optimises. This guess saves that run.
#include "tools/emulator/rewriter/tokens.hpp"
#include "tools/emulator/runner/compile.hpp"

namespace pop_emulator {
namespace {

// Is token `i` a name that follows a type or a comma, and ends its part of the statement?
bool ends_declarator(const Source& source, int i) {
  if (source[i].kind != Token::word) return false;
  if (source[i - 1].kind != Token::word && !source[i - 1].is_one_of("* > , )")) return false;
  while (source[i + 1].is("[") && source.partner(i + 1) > 0) i = source.partner(i + 1);
  return source[i + 1].is_one_of("; ,");
}

}  // namespace

bool may_leave_variable_unset(const std::string& text) {
  const Source source(text);
  std::vector<bool> holds_statements = {false};  // of the file, and of each bracket that is open
  bool harmless = false, in_value = false;       // of the statement so far
  for (int i = 0; i < source.size(); ++i) {
    const Token& token = source[i];
    if (token.is_one_of("( [ {")) {
      holds_statements.push_back(token.is("{") || source[i - 1].is("for"));
    } else if (token.is_one_of(") ] }") && holds_statements.size() > 1) {
      holds_statements.pop_back();
    }
    if (token.is_one_of("; { }")) harmless = in_value = false;
    if (!holds_statements.back()) continue;

    harmless |= token.is_one_of("return break continue using template __shared__");
    if (token.is_one_of("= ,")) in_value = token.is("=");
    if (!harmless && !in_value && ends_declarator(source, i)) return true;
  }
  return false;
}

}  // namespace pop_emulator
