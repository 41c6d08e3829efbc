// What device code shares with C and C++ by name, and a GPU does in its own way: the heap and the
// clock. emulator/spaces.h shows what they become.
#include "tools/emulator/rewriter/rules.hpp"

namespace pop_emulator {
namespace {

// Does the file have a function of this name, or an operator?
bool has_its_own(const Source& source, std::string_view name) {
  for (int i = 0; i < source.size(); ++i) {
    if (!source[i].is(name)) continue;
    if (source[i - 1].is_one_of("operator void")) return true;
    if (source[i - 1].is("*") && source[i - 2].is("void")) return true;
  }
  return false;
}

void redirect_call(Source& source, int i, const std::string& ours) {
  int first = i;
  if (source[i - 1].is("::")) first -= source[i - 2].is("std") ? 2 : 1;
  const Token& before = source[first - 1];
  const bool is_other = before.is_one_of(". -> ::") ||
                        (before.kind == Token::word && !before.is_one_of("return else do"));
  if (!source[i + 1].is("(") || is_other || has_its_own(source, source[i].text)) return;
  source.erase(first, i);
  source.replace(i, " ::pop_emulator::" + ours);
}

void rewrite_delete(Source& source, int i) {
  if (source[i + 1].is(";") || has_its_own(source, "new") || has_its_own(source, "delete")) return;
  const bool array = source[i + 1].is("[");
  if (array) source.erase(i + 1, i + 2);
  source.replace(i, array ? " ::pop_emulator::DeleteArray{} =" : " ::pop_emulator::Delete{} =");
}

// In a constructor, the first braces may be those of a member's initialiser.
int end_of_function(const Source& source, int open) {
  int end = source.partner(open);
  while (end > 0 && source[end + 1].is_one_of("{ ,") && source[open - 1].kind == Token::word) {
    open = end + 1;
    while (source[open].kind != Token::end && !source[open].is_one_of("{ ;")) ++open;
    if (!source[open].is("{")) break;
    end = source.partner(open);
  }
  return end;
}

}  // namespace

void rewrite_library_calls(Source& source, int i) {
  if (!source[i].is_one_of("__global__ __device__")) return;
  const int body = body_of_function(source, i);
  for (int j = i, end = body < 0 ? body : end_of_function(source, body); j < end; ++j) {
    if (source[j].kind != Token::word) continue;
    if (source[j].is("malloc")) redirect_call(source, j, "heap_malloc");
    if (source[j].is("free")) redirect_call(source, j, "heap_free");
    if (source[j].is("clock")) redirect_call(source, j, "clock_of_caller");
    if (source[j].is("delete") && !source[j - 1].is("::")) rewrite_delete(source, j);
    if (source[j].is("new") && !source[j + 1].is("(") && !has_its_own(source, "new")) {
      source.replace(j, "new (::pop_emulator::Heap{})");
    }
  }
}

}  // namespace pop_emulator
