// A C++ compiler lets a kernel call the standard library, and nvcc does not. The names that people
// reach for most get a warning. Code for the host as well is left alone: nvcc may take it.
#include "tools/emulator/rewriter/rules.hpp"

namespace pop_emulator {
namespace {

struct HostOnly {
  std::string_view names, advice;
};

constexpr HostOnly host_only[] = {
    {"min max clamp", "use min and max without std::, or fminf and fmaxf"},
    {"swap", "swap through a third variable"},
    {"sort reverse fill fill_n copy copy_n iota accumulate min_element max_element",
     "write the loop"},
    {"vector string map", "use an array of fixed size, or memory from cudaMalloc"},
    {"cout cerr", "use printf"},
    {"rand", "hash a seed and the thread's index"},
    {"numeric_limits", "use a macro such as INFINITY, FLT_MAX or INT_MAX"},
};

bool is_for_host_too(const Source& source, int i, int body) {
  while (source[i - 1].kind == Token::word) --i;
  while (i < body && !source[i].is("__host__")) ++i;
  return i < body;
}

// std::numeric_limits<T>::max() is a call, and std::numeric_limits<T>::digits is a constant.
bool is_constant_or_type(const Source& source, int name) {
  int last = name;
  for (int depth = 0; depth > 0 || source[last + 1].is("<");) {
    if (source[++last].kind == Token::end) return true;
    depth += source[last].is("<") - source[last].is(">");
  }
  return source[last + 1].is("::") && !source[last + 3].is("(");
}

}  // namespace

void warn_of_host_only(Source& source, int i) {
  if (!source[i].is_one_of("__global__ __device__")) return;
  const int body = body_of_function(source, i), end = source.partner(body);
  if (is_for_host_too(source, i, body)) return;
  for (int j = body; j < end && !source[j].is("__CUDA_ARCH__"); ++j) {
    if (!source[j].is("std") || !source[j + 1].is("::") || source[j - 2].is("cuda")) continue;
    for (const HostOnly& group : host_only) {
      if (!source[j + 2].is_one_of(group.names) || is_constant_or_type(source, j + 2)) continue;
      const std::string text = "nvcc refuses std::" + std::string(source[j + 2].text) +
                               " in device code: " + std::string(group.advice);
      source.insert_before(j, pragma("GCC warning " + string_literal(text)));
    }
  }
}

}  // namespace pop_emulator
