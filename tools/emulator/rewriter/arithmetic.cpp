// Casts to integers and shifts in device code, which include/emulator/arithmetic.h makes behave as
// on a GPU. Tokens have no types, so each rule leaves alone what might be something else.
#include <algorithm>
#include <cctype>

#include "tools/emulator/rewriter/rules.hpp"

namespace pop_emulator {
namespace {

constexpr std::string_view prefixes = "- + * & ! ~";

// The last token of the integer type that begins at `i`, or i - 1.
int end_of_integer_type(const Source& source, int i) {
  constexpr std::string_view types =
      "char short int long signed unsigned uint size_t int8_t int16_t int32_t int64_t uint8_t "
      "uint16_t uint32_t uint64_t";
  int last = source[i].is("std") && source[i + 1].is("::") ? i + 1 : i - 1;
  if (!source[last + 1].is_one_of(types)) return i - 1;
  while (source[last + 1].is_one_of(types)) ++last;
  return last;
}

bool may_be_type(const Source& source, int first, int last) {
  if (source[last].is_one_of("* & >")) return true;
  for (int i = first; i <= last; ++i) {
    if (source[i].kind != Token::word && !source[i].is("::")) return false;
  }
  return true;
}

// Is the `<` at `i` closed by a `>` that a call or a `::` follows?
bool may_open_template(const Source& source, int i) {
  for (; source[i].kind != Token::end && !source[i].is_one_of("; { )"); ++i) {
    if (source[i].is(">") && source[i + 1].is_one_of("( :: {")) return true;
    if (source[i].is("(")) i = std::max(i, source.partner(i));
  }
  return false;
}

// The last token of what a cast in C's style applies to, or -1 if that is in doubt or a constant.
int end_of_operand(const Source& source, int i) {
  while (source[i].is_one_of(prefixes)) ++i;
  if (source[i].is("(")) {
    const int close = source.partner(i);
    if (close < 0) return -1;
    if (may_be_type(source, i + 1, close - 1)) {
      const Token& next = source[close + 1];
      if (next.kind == Token::word || next.is("(")) return end_of_operand(source, close + 1);
      if (next.kind == Token::literal || next.is_one_of(prefixes)) return -1;
    }
    i = close;
  } else {
    const std::string_view name = source[i].text;
    const bool may_be_macro = std::none_of(name.begin(), name.end(), [](char c) {
      return std::islower(static_cast<unsigned char>(c));
    });
    if (source[i].kind != Token::word || (may_be_macro && !source[i + 1].is_one_of("[ (")) ||
        source[i].is_one_of("sizeof const noexcept mutable override new")) {
      return -1;
    }
  }
  for (;;) {
    const bool doubled = source[i + 2].is(source[i + 1].text) && source.touches_next(i + 1);
    if (source[i + 1].is_one_of("( [")) {
      if ((i = source.partner(i + 1)) < 0) return -1;
    } else if (source[i + 1].is_one_of(". -> ::") || (source[i + 1].is_one_of("+ -") && doubled)) {
      i += 2;
    } else {
      const bool goes_on = source[i + 1].kind == Token::word || source[i + 1].is_one_of("{ ##");
      return goes_on || (source[i + 1].is("<") && may_open_template(source, i + 1)) ? -1 : i;
    }
  }
}

void rewrite_cast(Source& source, int i) {
  const int last = end_of_integer_type(source, i);
  if (last < i) return;
  const Token &before = source[i - 1], &after = source[last + 1];
  int first_of_value = -1, last_of_value = -1;
  if (before.is("<") && source[i - 2].is("static_cast") && after.is(">")) {
    first_of_value = last + 3;
    last_of_value = source.partner(last + 2) - 1;
  } else if (before.is("(") && after.is(")")) {
    if (source[i - 2].kind == Token::word && !source[i - 2].is("return")) return;
    first_of_value = last + 2;
    last_of_value = end_of_operand(source, first_of_value);
  } else if (after.is("(") && before.is_one_of("= ( [ , + - * / ? : return")) {
    first_of_value = last + 2;
    last_of_value = source.partner(last + 1) - 1;
    const bool declares = source[last_of_value + 2].is_one_of("( [ >") ||
                          end_of_integer_type(source, first_of_value) == last_of_value;
    if (declares) return;
  }
  if (last_of_value < first_of_value || first_of_value < 0) return;

  std::string type;
  for (int j = i; j <= last; ++j) type.append(source[j].text).append(" ");
  source.insert_after(first_of_value - 1, " ::pop_emulator::clamped<" + type + ">(");
  source.insert_before(last_of_value + 1, ")");
}

// Could the `>>` at `i` close two lists of template arguments?
bool may_close_templates(const Source& source, int i) {
  int open = 0;
  while (open < 2 && source[--i].kind != Token::end && !source[i].is_one_of("; { ( [")) {
    open += source[i].is("<") - source[i].is(">");
    if (source[i].is_one_of(") ] }")) i = source.partner(i);
  }
  return open == 2;
}

bool writes_to_stream(const Source& source, int i) {
  while (source[i - 1].kind != Token::end && !source[i - 1].is_one_of("; {")) --i;
  for (; source[i].kind != Token::end && !source[i].is(";"); ++i) {
    if (source[i].is_one_of("cout cerr endl flush hex dec fixed ostream")) return true;
  }
  return false;
}

void rewrite_shift(Source& source, int i) {
  const std::string angle(source[i].text);
  if (!source[i].is_one_of("< >") || !source.touches_next(i) || !source[i + 1].is(angle) ||
      source[i + 2].is(angle) || source[i - 1].is_one_of("< > operator .")) {
    return;
  }
  const bool assigns = source[i + 2].is("=");
  const int amount = i + (assigns ? 3 : 2);
  const bool constant =
      source[amount].kind == Token::literal && !source[amount + 1].is_one_of("+ - *");
  if (constant || source[amount].is(".") || writes_to_stream(source, i) ||
      (angle == ">" && may_close_templates(source, i))) {
    return;
  }
  source.insert_after(amount - 1, " ::pop_emulator::Shift{} " + (assigns ? "=" : angle + angle));
}

}  // namespace

int rewrite_arithmetic(Source& source, int i) {
  if (!source[i].is_one_of("__global__ __device__ HOST_DEVICE"))
    return i;  // the course's macro too
  const int body = body_of_function(source, i), end = source.partner(body);
  for (int j = body; j < end; ++j) {
    if (source[j].in_directive != source[body].in_directive) continue;
    if (source[j].is_one_of("assert static_assert")) {  // which print their condition
      j = std::max(j, source.partner(j + 1));
    } else if (!source[j - 1].is("::") && end_of_integer_type(source, j - 1) < j) {
      rewrite_cast(source, j);
    }
    rewrite_shift(source, j);
  }
  return std::max(i, end);
}

}  // namespace pop_emulator
