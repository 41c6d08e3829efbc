// A variable in shared or device memory becomes a reference to memory that the emulator manages:
//
//   __shared__ float a[8];   typedef float a_pop[8];  static auto& a = shared_variable<a_pop>("a");
//   __device__ int n = 1;    int n_pop = 1;           static auto& n = device_variable(..., n_pop);
#include "tools/emulator/rewriter/rules.hpp"

namespace pop_emulator {
namespace {

constexpr std::string_view spaces = "__shared__ __device__ __constant__ __managed__";
constexpr std::string_view alignments = "__align__ alignas __attribute__";

struct Declaration {
  int first = 0, semicolon = 0;
  std::vector<int> names;  // empty if it declares something else, such as a function
};

int first_specifier(const Source& source, int i) {
  const bool is_shared = source[i].is("__shared__");  // as in `extern float __shared__ a[]`
  for (;;) {
    if (source[i - 1].is_one_of("static extern const constexpr volatile inline") ||
        (is_shared && source[i - 1].is_one_of("unsigned char short int long float double"))) {
      --i;
    } else if (source[i - 1].is(")") && source[source.partner(i - 1) - 1].is_one_of(alignments)) {
      i = source.partner(i - 1) - 1;
    } else {
      return i;
    }
  }
}

// As in `__device__ Lock lock(1);`. No function's parameters begin with a literal.
bool opens_value(const Source& source, int i) {
  return source[i].is("(") && source[i + 1].kind == Token::literal && source.partner(i) > 0 &&
         source[source.partner(i) + 1].is(";") && !source[i - 1].is_one_of(alignments);
}

Declaration parse_declaration(const Source& source, int i) {
  Declaration declaration;
  declaration.first = first_specifier(source, i);
  if (source[declaration.first - 1].is_one_of("> ]")) return {};  // a template or a lambda
  int angles = 0;
  bool in_value = false;
  for (; !source[i].is(";"); ++i) {
    const Token& token = source[i];
    if (token.kind == Token::end || token.is("operator")) return {};
    if (!in_value) {
      angles += token.is("<") - token.is(">");
      const bool called = token.is("(") && !source[i - 1].is_one_of(alignments) &&
                          !source[i - 1].is("decltype") && !opens_value(source, i);
      if (called && angles == 0) return {};
      const bool name = token.kind == Token::word && angles == 0 &&
                        !token.is_one_of("struct union") &&
                        !source[i - 1].is_one_of("struct union") &&
                        (source[i + 1].is_one_of("[ , ; = {") || opens_value(source, i + 1) ||
                         (source[i + 1].is("__attribute__") && !token.is_one_of(spaces)));
      if (name) declaration.names.push_back(i);
    }
    if (token.is_one_of("= ,")) in_value = token.is("=");
    if (token.is_one_of("( [ {") && (i = source.partner(i)) < 0) return {};
  }
  declaration.semicolon = i;
  return declaration;
}

bool mentions(const Source& source, const Declaration& declaration, std::string_view word) {
  for (int i = declaration.first; i <= declaration.names[0] + 1; ++i) {
    if (source[i].is(word)) return true;
  }
  return false;
}

void rewrite_shared(Source& source, const Declaration& declaration) {
  const std::string maker =
      mentions(source, declaration, "extern") ? "dynamic_shared_variable" : "shared_variable";
  for (int i = declaration.first; i < declaration.semicolon; ++i) {
    if (source[i].is("__shared__")) source.replace(i, "typedef");
    if (source[i].is_one_of("static extern")) source.erase(i, i);
    if (source[i].is_one_of(alignments)) source.erase(i, source.partner(i + 1));
  }
  for (const int i : declaration.names) {
    const std::string name(source[i].text);
    const std::string type = name + (source[i].in_directive ? "##_pop" : "_pop");
    source.replace(i, type);
    source.insert_after(
        declaration.semicolon,
        " [[gnu::used]] POP_PER_BLOCK auto& " + name + " = ::pop_emulator::" + maker + "<" + type +
            ">(\"" + name + "\"); [[maybe_unused]] const bool " + type +
            "_used = ::pop_emulator::use_shared(__builtin_addressof(" + name + "));");
  }
}

void rewrite_device(Source& source, const Declaration& declaration) {
  const auto has = [&](std::string_view word) { return mentions(source, declaration, word); };
  for (int i = declaration.first; i < declaration.names[0]; ++i) {
    if (source[i].is_one_of(spaces)) source.erase(i, i);
  }
  if (has("constexpr") || (has("const") && has("=") && !has("*"))) return;  // a plain constant

  bool only_declares = has("extern");
  for (int i = declaration.first; i < declaration.semicolon; ++i) {
    only_declares &= !source[i].is_one_of("= {");
  }
  const std::string space = has("__constant__")  ? "constant"
                            : has("__managed__") ? "managed"
                                                 : "global";
  for (const int i : declaration.names) {
    const std::string name(source[i].text);
    const std::string initial = name + (source[i].in_directive ? "##_pop" : "_pop");
    source.replace(i, initial);
    const std::string reference = "decltype(" + initial + ")& " + name;
    const std::string value = " = ::pop_emulator::device_variable(::pop_emulator::Space::" + space +
                              ", \"" + name + "\", " + initial + ");";
    const bool is_local = has("static") || has("inline") || (has("const") && !has("extern"));
    source.insert_after(declaration.semicolon, only_declares ? " extern " + reference + ";"
                                               : is_local
                                                   ? " [[gnu::used]] static " + reference + value
                                                   : " [[gnu::used]] " + reference + value);
  }
}

}  // namespace

void rewrite_vector(Source& source, int i) {
  const bool vector = source[i].is_one_of(
      "float2 float4 double2 int2 int4 uint2 uint4 uchar4 half2 __half2 nv_bfloat162 "
      "__nv_bfloat162");
  if (vector && source[i + 1].kind == Token::word && source[i + 2].is("=") &&
      !source[i + 3].is("{") && !source[i + 1].is("operator")) {
    source.insert_after(i + 2, " POP_BIND ");
  }
}

void rewrite_variable(Source& source, int i) {
  if (!source[i].is_one_of(spaces) || source[i - 1].is_one_of(spaces)) return;
  if (source[i - 1].is_one_of("define undef ifdef ifndef defined")) return;
  if (source[i].is("__device__") &&
      (source[i - 1].is("__host__") || source[i + 1].is("__host__"))) {
    const int before = i - (source[i - 1].is("__host__") ? 2 : 1);
    if (!source[before].is("]")) source.replace(i, "POP_HOST_DEVICE");
    return;
  }

  const Declaration declaration = parse_declaration(source, i);
  if (declaration.names.empty()) {
    if (!source[i].is("__device__"))
      refuse(source, i, "this form of " + std::string(source[i].text));
  } else if (mentions(source, declaration, "__shared__")) {
    rewrite_shared(source, declaration);
  } else {
    rewrite_device(source, declaration);
  }
}

}  // namespace pop_emulator
