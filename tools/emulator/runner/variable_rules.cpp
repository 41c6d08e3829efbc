#include "tools/emulator/runner/variable_rules.hpp"

#include <algorithm>

#include "common/support/strings.hpp"

namespace pop_emulator {
namespace {

constexpr uint64_t most_constant_bytes = 64 << 10;

bool is_marked(const Declared& d) { return d.marks.for_gpu(); }

// Is this name assigned to, perhaps through an index or a member?
bool is_assigned(const Source& tokens, int name) {
  const auto is_step = [&](int i) {
    return tokens[i].is_one_of("+ -") && tokens[i + 1].is(tokens[i].text) && tokens.touches_next(i);
  };
  if (tokens[name - 1].is_one_of(". -> * &") || tokens[name - 1].kind == Token::word) return false;
  int next = name + 1;
  while (tokens[next].is(".") || (tokens[next].is("[") && tokens.partner(next) > 0)) {
    next = tokens[next].is(".") ? next + 2 : tokens.partner(next) + 1;
  }
  if (is_step(next) || is_step(name - 2)) return true;
  if (tokens[next].is_one_of("+ - * / % & | ^") && tokens.touches_next(next)) ++next;
  return tokens[next].is("=") && !tokens[next + 1].is("=");
}

}  // namespace

// The rewriter keeps a GPU variable's first value under its name with _pop at the end.
VariableRules::VariableRules(Survey& survey) : survey_(survey) {
  for (const ObjectSymbol& symbol : survey.object.symbols()) {
    if (symbol.kind == ObjectSymbol::function || symbol.symbol.find("_pop") == std::string::npos)
      continue;
    const std::string name = symbol.qualified_name();
    if (!pop::ends_with(name, "_pop")) continue;
    const std::string own = name.substr(0, name.size() - 4);
    on_gpu_.insert(own);
    names_on_gpu_.insert(own.substr(own.rfind(':') + 1));
  }
}

bool VariableRules::is_of_host(const ObjectSymbol& symbol) {
  if (symbol.kind == ObjectSymbol::function || symbol.kind == ObjectSymbol::other) return false;
  const std::string& name = survey_.name_of(symbol);
  const auto is_plain = [](const Declared& d) {
    return d.kind == Declared::variable && !is_marked(d);
  };
  if (Token{Token::word, name, false}.is_one_of("threadIdx blockIdx blockDim gridDim warpSize")) {
    return false;
  }
  if (pop::starts_with(symbol.symbol, "_ZG")) return false;  // guards a static variable
  if (pop::starts_with(symbol.symbol, "_ZZ")) {              // is one: of which function?
    const Words parts = pop::split(symbol.qualified_name(), ':');
    if (symbol.kind != ObjectSymbol::variable || parts.size() < 2 || name == "operator")
      return false;
    const std::string& owner = parts[parts.size() - 2];
    return survey_.outline.count(owner) > 0 && !survey_.find(owner, is_marked);
  }
  if (survey_.find(name, is_marked)) {  // unless it only shares its name with one of the GPU's
    return symbol.kind == ObjectSymbol::variable && survey_.find(name, is_plain) &&
           names_on_gpu_.count(name) > 0 && on_gpu_.count(symbol.qualified_name()) == 0;
  }
  if (symbol.kind == ObjectSymbol::undefined) return survey_.find(name, is_plain) != nullptr;
  if (symbol.kind ==
      ObjectSymbol::read_only) {  // nvcc knows a constant's value, but not an array's
    return survey_.find(name, [](const Declared& d) { return d.is_array && !d.is_constexpr; });
  }
  const bool by_macro = symbol.qualified_name() == name && name[0] != '_' && name[0] != '.' &&
                        name.find("pop") == name.npos && names_on_gpu_.count(name) == 0;
  return by_macro || survey_.outline.count(name) > 0;
}

// The checked pass has its own copy of a variable of the host, which would hold the wrong value.
void VariableRules::check_use(const ObjectSymbol& function, const ObjectSymbol::Use& use,
                              Breach::Weight weight) {
  if (use.is_call) return;
  if (!is_of_host(*use.symbol)) return check_constant_use(function, use);
  survey_.report(
      weight, survey_.object.place(function, use.offset),
      "nvcc refuses the host variable " + survey_.name_of(*use.symbol) + " in device code",
      "Pass it as an argument, or declare it __device__ or __constant__ and set it with\n"
      "cudaMemcpyToSymbol.");
}

// The brackets of `pointers[0][1] = 2` may lead out of constant memory.
void VariableRules::check_constant_use(const ObjectSymbol& function, const ObjectSymbol::Use& use) {
  const std::string& name = survey_.name_of(*use.symbol);
  if (use.symbol->kind == ObjectSymbol::function || survey_.outline.count(name) == 0) return;
  if (pop::starts_with(use.symbol->symbol, "_ZZ")) return;
  if (survey_.find(name, [](const Declared& d) { return !d.marks.constant || d.may_point; }))
    return;
  const auto [writes, is_new] = writes_.try_emplace(name);
  for (const SourceFile& file : survey_.sources) {
    for (int i = 0; is_new && i < file.tokens.size(); ++i) {
      if (!file.tokens[i].is(name) || !is_assigned(file.tokens, i)) continue;
      writes->second.push_back({file.name, file.line_of(i)});
    }
  }
  if (writes->second.empty()) return;
  const Place at = survey_.object.place(function, use.offset);
  for (const Place& write : writes->second) {
    if (write.file != at.file || write.line != at.line) continue;
    survey_.report(Breach::wrong, at,
                   pop::concat("device code cannot write to ", name, ": it is __constant__"),
                   "Set it from the host with cudaMemcpyToSymbol, or declare it __device__.");
  }
}

void VariableRules::check_constant_bytes() {
  uint64_t total = 0, most = 0;
  const Declared* largest = nullptr;
  for (const ObjectSymbol& symbol : survey_.object.symbols()) {
    if (symbol.kind != ObjectSymbol::variable && symbol.kind != ObjectSymbol::read_only) continue;
    std::string name = survey_.name_of(symbol);
    const bool is_first_value = pop::ends_with(name, "_pop");
    if (!is_first_value && symbol.bytes <= sizeof(void*)) continue;  // or the reference to it
    if (is_first_value) name.resize(name.size() - 4);
    const Declared* const d =
        survey_.find(name, [](const Declared& d) { return d.marks.constant; });
    if (!d || survey_.find(name, [](const Declared& d) { return !d.marks.constant; })) continue;
    total += symbol.bytes;
    if (symbol.bytes > most) largest = d;
    most = std::max(most, symbol.bytes);
  }
  if (total <= most_constant_bytes) return;
  survey_.report(Breach::refused, {largest->file->name, largest->first_line},
                 pop::concat("nvcc refuses ", pop::with_commas(total),
                             " bytes of __constant__ memory: a file may have 65,536"),
                 "Keep a larger table in global memory, with __device__ or cudaMalloc.");
}

}  // namespace pop_emulator
