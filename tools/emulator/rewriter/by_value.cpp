// Marks the device functions that may take or return a struct by value, such as a half or a float4,
// for inlining. Only then does g++ show the checker those copies: see include/emulator/vectors.h.
// Inlining a recursive function is an error, so each test leaves alone what might be one.
#include <utility>

#include "tools/emulator/rewriter/rules.hpp"

namespace pop_emulator {
namespace {

constexpr std::string_view device_marks = "__device__ HOST_DEVICE";
constexpr std::string_view plain_types =
    "* & [ void bool char short int long float double signed unsigned uint size_t int8_t int16_t "
    "int32_t int64_t uint8_t uint16_t uint32_t uint64_t";

struct Signature {
  int name = -1, parameters = -1;  // `operator` counts as a name
};

// Of the function that this __device__ belongs to. A lambda or a variable has none.
Signature signature_after(const Source& source, int mark) {
  for (int i = mark + 1; source[i].kind != Token::end && !source[i].is_one_of("; { ="); ++i) {
    if (source[i].is("operator")) {
      int open = i + 2;
      while (source[open].kind != Token::end && !source[open].is("(")) ++open;
      return {i, open};
    }
    if (source[i].is("__attribute__") || source[i].is("__global__")) break;
    if (!source[i].is("(")) continue;
    if (i - 1 == mark || source[i - 1].kind != Token::word) break;
    return {i - 1, i};
  }
  return {};
}

bool may_pass_struct(const Source& source, const Signature& function) {
  int result = function.name - 1;
  while (source[result].is_one_of("__device__ __host__ __forceinline__ __inline__ inline"))
    --result;
  if (!source[result].is_one_of(plain_types)) return true;

  bool plain = source[function.parameters + 1].is(")");
  for (int i = function.parameters + 1; i <= source.partner(function.parameters); ++i) {
    plain |= source[i].is_one_of(plain_types);
    if (source[i].is_one_of(", )") && !std::exchange(plain, false)) return true;
  }
  return false;
}

bool mentions(const Source& source, int body, std::string_view words) {
  for (int i = body; i < source.partner(body); ++i) {
    if (source[i].is_one_of(words)) return true;
  }
  return false;
}

// In a circle of calls, some function calls itself, a later one, or one that is only declared.
bool may_recur(const Source& source, int mark, const Signature& function, int body) {
  if (source[function.name].is("operator") && mentions(source, body, "if ? switch")) return true;
  std::string names;
  for (int i = 0; i < source.size(); ++i) {
    if (!source[i].is_one_of(device_marks)) continue;
    if (i < mark && body_of_function(source, i) >= 0) continue;
    const int name = signature_after(source, i).name;
    if (name >= 0) names.append(source[name].text).append(" ");
  }
  return mentions(source, body, names);
}

}  // namespace

void rewrite_by_value(Source& source, int i) {
  if (source[i].in_directive || !source[i].is_one_of(device_marks)) return;
  const Signature function = signature_after(source, i);
  const int body = function.name < 0 ? -1 : body_of_function(source, i);
  if (body < 0 || !may_pass_struct(source, function) || may_recur(source, i, function, body))
    return;
  if (mentions(source, body, "va_start")) return;
  source.insert_after(i, " POP_PASSES_STRUCTS ");
}

}  // namespace pop_emulator
