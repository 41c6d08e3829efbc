#include <algorithm>

#include "tools/emulator/rewriter/rules.hpp"

namespace pop_emulator {
namespace {

constexpr std::string_view attributes =
    "__launch_bounds__ __cluster_dims__ __maxnreg__ __attribute__ noexcept";

// The `<` that belongs to a `>`, or -1.
int opening_angle(const Source& source, int i) {
  for (int depth = 0; i >= 0 && !source[i].is_one_of("; { }"); --i) {
    if (source[i].is(")")) i = source.partner(i);
    depth += source[i].is(">") - source[i].is("<");
    if (depth == 0) return i;
  }
  return -1;
}

// The first token of an expression such as `a::b<T>`, `table[i]` or `(*f)`, given its last.
int start_of_callee(const Source& source, int last) {
  const auto is_name = [&](int i) {
    return source[i].kind == Token::word &&
           !source[i].is_one_of("if else do for while switch return constexpr") &&
           !source[i - 1].is("define");
  };
  for (;;) {
    if (source[last].is_one_of("> ] )")) {
      const int open = source[last].is(">") ? opening_angle(source, last) : source.partner(last);
      if (open < 0) return -1;
      if (source[last].is(")") && !is_name(open - 1) && !source[open - 1].is(">")) return open;
      last = open - 1;
      continue;
    }
    if (source[last].kind != Token::word) return -1;
    const int before = last - (source[last - 1].is("template") ? 2 : 1);
    if (source[before].is("::") && !is_name(before - 1) && !source[before - 1].is(">"))
      return before;
    if (!source[before].is_one_of(":: . -> ##")) return last;
    last = before - 1;
  }
}

// The first `>` of the `>>>(` that closes a launch, or -1.
int closing_chevrons(const Source& source, int i) {
  for (; i > 0 && i < source.size() && !source[i].is(";"); ++i) {
    if (source[i].is(">") && source[i + 1].is(">") && source[i + 2].is(">") &&
        !source[i + 3].is(">")) {
      return i;
    }
    if (source[i].is_one_of("( [ {")) i = source.partner(i);
  }
  return -1;
}

std::string joined(const Source& source, int first, int last) {
  std::string text;
  for (int i = first; i <= last; ++i) {
    text.append(source[i].text).append(source.touches_next(i) ? "" : " ");
  }
  std::replace(text.begin(), text.end(), '\n', ' ');  // in a string
  return text;
}

// Is this word the name of a parameter that is a pointer, or may be a struct that holds one?
bool names_pointer(const Source& source, int i) {
  constexpr std::string_view numbers = "bool char short int long float double signed unsigned";
  constexpr std::string_view qualifiers =
      "const volatile __restrict__ __restrict __grid_constant__ struct class union enum typename";
  const Token& before = source[i - 1];
  if (source[i].kind != Token::word || source[i].is_one_of(numbers) ||
      source[i].is_one_of(qualifiers)) {
    return false;
  }
  if (source[i + 1].is("[")) return before.kind == Token::word;
  if (!source[i + 1].is_one_of(", ) =")) return false;
  if (before.is_one_of("* > __restrict__ __restrict")) return true;
  if (before.is("const")) return source[i - 2].is("*");
  return before.kind == Token::word && !before.is_one_of(numbers) &&
         !before.is_one_of(qualifiers) &&
         source[i - 2].is_one_of("( , :: const struct __grid_constant__");
}

// Tells the checker what the kernel calls its pointers, so that a report can say `out[100]`.
std::string name_arguments(const Source& source, int open) {
  std::string calls;
  const int close = source.partner(open);
  for (int i = open + 1; i < close; ++i) {
    if (source[i].in_directive != source[open].in_directive) return "";  // #if among them
    if (source[i].is_one_of("( [")) i = std::max(i, source.partner(i));
    if (!names_pointer(source, i)) continue;
    const std::string name(source[i].text);
    calls += "::pop_emulator::name_argument(\"" + name + "\", " + name + ", 0); ";
  }
  return calls;
}

}  // namespace

int body_of_function(const Source& source, int i) {
  for (bool has_parameters = false; source[i].kind != Token::end && !source[i].is(";"); ++i) {
    if (source[i].is("{")) return has_parameters ? i : -1;
    if (source[i].is("=") && !source[i - 1].is("operator") && !source[i - 2].is("operator")) break;
    has_parameters |= source[i].is("(");
    if (source[i].is("(") && (i = source.partner(i)) < 0) break;
  }
  return -1;
}

void rewrite_launch(Source& source, int i) {
  const bool chevrons = source[i].is("<") && source.touches_next(i) && source[i + 1].is("<") &&
                        source[i + 2].is("<") && !source[i - 1].is("operator");
  if (!chevrons) return;
  const int callee = start_of_callee(source, i - 1), close = closing_chevrons(source, i + 3);
  if (callee < 0 || close < 0) return;  // the compiler will point at it

  source.insert_before(callee, "POP_LAUNCH(");
  source.erase(i, i + 2);
  source.replace(i, ")(");
  source.erase(close, close + 2);
  source.replace(close, ")");
}

void rewrite_kernel(Source& source, int i) {
  if (!source[i].is("__global__")) return;
  std::string bounds, cluster;
  int parameters = -1, body = i;
  while (source[body - 1].is(")") && source[source.partner(body - 1) - 1].is_one_of(attributes)) {
    body = source.partner(body - 1) - 1;
  }
  for (; !source[body].is("{"); ++body) {
    if (source[body].is(";") || source[body].kind == Token::end) return;
    if (!source[body].is("(")) continue;
    const int close = source.partner(body);
    if (close < 0) return;
    if (source[body - 1].is("__launch_bounds__"))
      bounds = ", " + joined(source, body + 1, close - 1);
    if (source[body - 1].is("__cluster_dims__")) {
      cluster = " ::pop_emulator::declare_cluster(" + joined(source, body + 1, close - 1) + ");";
    }
    if (!source[body - 1].is_one_of(attributes)) parameters = body;
    body = close;
  }
  if (parameters < 0) return;
  const bool restricted =
      joined(source, parameters, source.partner(parameters)).find("__restrict") != bounds.npos;
  bounds.insert(0, restricted ? ", true" : ", false");
  source.insert_after(body, cluster + " POP_IF_CHECKED(if (::pop_emulator::enter_kernel(__func__" +
                                bounds + ")) { " + name_arguments(source, parameters) + "})");
  add_thread_loop(source, parameters, body);

  // A thread that returns may leave the others at a barrier. One that walks around it may not.
  const int end = source.partner(body);
  for (int j = body; j < end; ++j) {
    if (source[j].is("return") && source[j + 1].is(";") && j + 2 != end) {
      source.insert_after(j, " POP_IF_CHECKED(::pop_emulator::return_early())");
    }
  }
}

}  // namespace pop_emulator
