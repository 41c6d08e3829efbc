// For the optimised pass alone, a kernel's body becomes a lambda that a loop calls for each thread:
// see include/emulator/thread_loop.h. A kernel that is hard to read is left as it is.
#include <optional>

#include "tools/emulator/rewriter/rules.hpp"

namespace pop_emulator {
namespace {

bool has_any(const Source& source, int first, int last, std::string_view words) {
  for (int i = first; i <= last; ++i) {
    if (source[i].is_one_of(words)) return true;
  }
  return false;
}

// Of the parameter that has these tokens, or -1.
int name_of_parameter(const Source& source, int first, int last) {
  constexpr std::string_view qualifiers = "const volatile struct __restrict__ __restrict";
  constexpr std::string_view numbers = "bool char short int long float double signed unsigned";
  while (source[first].is_one_of(qualifiers)) ++first;
  int name = first;
  while (name < last && !source[name + 1].is_one_of("= [")) ++name;
  const bool is_name = name > first && source[name].kind == Token::word &&
                       !source[name - 1].is("::") && !source[name].is_one_of(qualifiers) &&
                       !source[name].is_one_of(numbers);
  return is_name ? name : -1;
}

std::optional<std::vector<std::string>> names_of_parameters(const Source& source, int open) {
  std::vector<std::string> names;
  const int close = source.partner(open);
  if (close == open + 1 || (close == open + 2 && source[open + 1].is("void"))) return names;
  if (has_any(source, open + 1, close - 1, "( . ... # ##")) return {};
  for (int first = open + 1, i = first, angles = 0; i <= close; ++i) {
    angles += source[i].is("<") - source[i].is(">");
    if (i < close && (angles > 0 || !source[i].is(","))) continue;
    const int name = name_of_parameter(source, first, i - 1);
    if (name < 0) return {};
    names.emplace_back(source[name].text);
    first = i + 1;
  }
  return names;
}

// In a lambda, the function would have another name. A macro may ask for it.
bool may_ask_for_name(const Source& source, int body, int end) {
  for (int i = 0; i < end; ++i) {
    const bool applies = i > body || source[i].in_directive;
    if (applies && source[i].is_one_of("__func__ __FUNCTION__ __PRETTY_FUNCTION__")) return true;
  }
  return false;
}

bool may_define_function(const Source& source, int body, int end) {
  for (int i = body; i < end; ++i) {
    if (source[i].is("]") && source[i + 1].is_one_of("( {")) return true;
  }
  return has_any(source, body, end, "struct class __device__");
}

// As in `for (...; i += stride)`.
bool takes_long_steps(const Source& source, int close) {
  for (int i = close; !source[i].is_one_of("; for"); --i) {
    if (source[i].is("=") && source[i - 1].is("+")) return source[i + 1].kind != Token::literal;
  }
  return false;
}

// As in `for (int k = ...) sum += b[k * n + column];`, with no loop inside.
bool multiplies_counter(const Source& source, int open, int close) {
  int counter = open;
  while (counter < close && !source[counter + 1].is("=")) ++counter;
  int last = close + 1;
  while (last < source.size() && !source[last].is_one_of("; {")) ++last;
  if (source[last].is("{")) last = source.partner(last);
  if (has_any(source, close, last, "for while")) return false;
  for (int i = close + 1; i < last; ++i) {
    if (source[i].is(source[counter].text) && has_any(source, i - 1, i + 1, "*")) return true;
  }
  return false;
}

// The loops of a kernel with shared memory mostly walk through a tile, which is in the cache.
void pace_loops(Source& source, int body, int end) {
  const bool has_tiles = has_any(source, body, end, "__shared__");
  for (int i = body; i < end; ++i) {
    if (!source[i].is("for") || !source[i + 1].is("(")) continue;
    const int close = source.partner(i + 1);
    if (close < 0 || source[close - 1].is(";") || !has_any(source, i, close, ";")) continue;
    if (takes_long_steps(source, close) ||
        (!has_tiles && multiplies_counter(source, i + 1, close))) {
      source.insert_before(close, " POP_IF_OPTIMISED(, ::pop_emulator::keep_pace(pop_turns))");
    }
  }
}

// A thread that polls a volatile flag calls nothing, and would keep the others from ever setting
// it.
void pace_polling(Source& source, int body, int end) {
  for (int i = body; i < end; ++i) {
    if (!source[i].is("while") || !source[i + 1].is("(")) continue;
    const bool declares = source[i + 2].kind == Token::word && source[i + 3].kind == Token::word;
    if (!declares)
      source.insert_after(i + 1, "POP_IF_OPTIMISED(::pop_emulator::keep_pace(pop_turns),) ");
  }
}

}  // namespace

void add_thread_loop(Source& source, int parameters, int body) {
  const int end = source.partner(body);
  const std::optional<std::vector<std::string>> names = names_of_parameters(source, parameters);
  if (!names || end < 0 || source[end].in_directive != source[body].in_directive) return;
  if (may_ask_for_name(source, body, end)) return;

  std::string declared, passed;
  for (const std::string& name : *names) {
    declared += declared.empty() ? "" : ", ";
    declared += "::pop_emulator::Own<decltype(" + name + ")> " + name;
    passed += ", " + name;
  }
  source.insert_after(body, " POP_IF_OPTIMISED(const auto pop_thread = [](" + declared +
                                ") __attribute__((always_inline)) { unsigned pop_turns = 0;)");
  source.insert_before(
      end, " POP_IF_OPTIMISED(}; ::pop_emulator::loop_over_threads(pop_thread" + passed + ");)");
  if (may_define_function(source, body, end)) return;
  pace_loops(source, body, end);
  if (has_any(source, parameters, end, "volatile")) pace_polling(source, body, end);
}

}  // namespace pop_emulator
