#include "tools/emulator/runner/outline.hpp"

#include <algorithm>
#include <unordered_map>

namespace pop_emulator {
namespace {

constexpr Marks undecided = {true, true};

bool is_number(const Token& type) {
  return type.is_one_of(
      "bool char short int long unsigned float double size_t int32_t uint32_t int64_t uint64_t "
      "uint8_t float2 float3 float4 int2 int3 int4");
}

// CUDA's keywords, and the macros that stand for them.
class Markers {
 public:
  explicit Markers(const SourceFiles& files) {
    std::vector<std::pair<const SourceFile*, int>> macros;
    for (const SourceFile& file : files) {
      for (int i = 0; i < file.tokens.size(); ++i) {
        if (file.begins_directive(i, "define")) macros.emplace_back(&file, i + 2);
      }
    }
    for (int round = 0; round < 4; ++round) {  // a macro may be made of others, from any file
      for (const auto& [file, name] : macros) define(*file, name);
    }
  }

  Marks in(const SourceFile& file, int first, int end) const {
    Marks marks;
    for (int i = first; i < end; ++i) {
      if (file.tokens[i].kind != Token::word) continue;
      const std::string_view word = file.tokens[i].text;
      if (const auto found = known_.find(word); found != known_.end()) {
        marks.add(found->second);
      } else if (word.size() > 6 && is_library_macro(word)) {
        marks.add(undecided);
      }
    }
    return marks;
  }

 private:
  static bool is_library_macro(std::string_view word) {
    const std::string_view start = word.substr(0, 4);
    return word.find("DEVICE") != word.npos || start == "CUB_" || start == "_CCC" ||
           start == "_CG_";
  }

  void define(const SourceFile& file, int name) {
    const Token& macro = file.tokens[name];
    if (macro.is_one_of(keywords)) return;  // for compilers other than nvcc
    const Marks marks = in(file, name + 1, file.end_of_directive(name));
    if (!marks.for_gpu() && !marks.host && known_.count(macro.text) == 0) return;
    const bool has_parameters = file.tokens[name + 1].is("(") && file.tokens.touches_next(name);
    known_[macro.text].add(marks.for_gpu() && !has_parameters ? marks : undecided);
  }

  static constexpr std::string_view keywords =
      "__host__ __device__ __managed__ __shared__ __global__ __constant__";
  std::unordered_map<std::string_view, Marks> known_ = {
      {"__host__", {true}},
      {"__device__", {false, true}},
      {"__managed__", {false, true}},
      {"__shared__", {false, true}},
      {"__global__", {false, false, true}},
      {"__constant__", {false, false, false, true}}};
};

// Reads the statements of one file's namespaces and classes.
class OutlineReader {
 public:
  OutlineReader(Outline& outline, const SourceFile& file, const Markers& markers)
      : outline_(outline), file_(file), tokens_(file.tokens), markers_(markers) {}

  void read() {
    for (int i = 0; i < tokens_.size(); ++i) {
      if (!tokens_[i].in_directive) i = read_statement(i);
    }
  }

 private:
  struct Statement {
    int first;
    int function = -1;  // the token that names it
    std::vector<int> variables = {};
    bool opens_scope = false, is_constexpr = false, has_directive = false;
    bool in_value = false, in_initialisers = false;
    int angles = 0;
  };

  // Returns its last token.
  int read_statement(int first) {
    Statement s{first};
    for (int i = first; i < tokens_.size(); ++i) {
      const Token& token = tokens_[i];
      s.has_directive |= token.in_directive;
      if (token.in_directive) continue;
      if (token.kind == Token::word) i = read_word(s, i);
      if (token.kind != Token::symbol) continue;

      const char c = token.text.size() == 1 ? token.text[0] : '\0';
      if (c == '}' || (c == ':' && tokens_[i - 1].is_one_of("public private protected"))) return i;
      if (c == ';') return declare(s, i, i);
      if (c == '{' && !s.in_value) {
        const bool of_member = s.in_initialisers && !tokens_[i - 1].is_one_of(") }");
        if (s.function >= 0 && !of_member) return declare(s, i, std::max(i, tokens_.partner(i)));
        if (s.function < 0 && s.opens_scope) return i;
      }
      if (c == '(' || c == '[' || c == '{') i = std::max(i, tokens_.partner(i));
      if (!s.in_value) s.angles = std::max(0, s.angles + (c == '<') - (c == '>'));
      if (s.angles == 0 && (c == '=' || c == ',')) s.in_value = c == '=';
      s.in_initialisers |= c == ':' && s.function >= 0;
    }
    return tokens_.size();
  }

  int read_word(Statement& s, int i) const {
    if (s.in_value || s.in_initialisers || s.angles > 0) return i;
    const Token &word = tokens_[i], &next = tokens_[i + 1];
    if (word.is("operator")) {
      s.function = i;
      while (!tokens_[i + 1].is_one_of("( ;") && i < tokens_.size()) ++i;
      return i;
    }
    s.is_constexpr |= word.is("constexpr");
    s.opens_scope |= word.is_one_of("namespace struct class union") ||
                     (word.is("extern") && next.kind == Token::literal);
    if (next.is("(") && !word.is_one_of(not_names)) s.function = i;
    if (next.is_one_of("= ; , [ {") && s.function < 0) s.variables.push_back(i);
    return i;
  }

  int declare(const Statement& s, int body, int last) {
    Declared declared{Declared::variable,     &file_,
                      file_.line_of(s.first), file_.line_of(body),
                      file_.line_of(last),    markers_.in(file_, s.first, body)};
    declared.is_constexpr = s.is_constexpr;
    if (s.has_directive && declared.marks.for_gpu()) declared.marks.add(undecided);
    for (const int name : s.variables) {
      declared.is_array = tokens_[name + 1].is("[");
      declared.may_point = tokens_[name - 1].is("*") || !is_number(tokens_[s.variables[0] - 1]);
      outline_.emplace(tokens_[name].text, declared);
    }
    if (s.function < 0) return last;

    declared.kind = last > body ? Declared::definition : Declared::prototype;
    declared.inside = markers_.in(file_, body, last);
    const int result = s.function - (tokens_[s.function - 1].is("__global__") ? 2 : 1);
    declared.returns_value = tokens_[result].is("*") || is_number(tokens_[result]);
    outline_.emplace(tokens_[s.function].text, declared);
    return last;
  }

  static constexpr std::string_view not_names =
      "__attribute__ __launch_bounds__ __cluster_dims__ __maxnreg__ __align__ alignas decltype "
      "noexcept throw requires";

  Outline& outline_;
  const SourceFile& file_;
  const Source& tokens_;
  const Markers& markers_;
};

}  // namespace

void Marks::add(const Marks& other) {
  host |= other.host;
  device |= other.device;
  kernel |= other.kernel;
  constant |= other.constant;
}

Outline outline_of(const SourceFiles& files) {
  const Markers markers(files);
  Outline outline;
  for (const SourceFile& file : files) OutlineReader(outline, file, markers).read();
  return outline;
}

}  // namespace pop_emulator
