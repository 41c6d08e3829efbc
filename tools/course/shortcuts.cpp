#include "tools/course/shortcuts.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>

#include "tools/course/places.hpp"
#include "tools/emulator/rewriter/rewrite.hpp"
#include "tools/emulator/rewriter/tokens.hpp"

namespace pop::course {
namespace {

Verdict forbidden(const Exercise& exercise, const char* deed, const std::string& name) {
  return {"forbidden", concat(exercise.file(), deed, name,
                              ", which belongs to the checking. An answer may not.\n")};
}

// "pop::cpu::scale", from its symbol: without its result, template arguments and parameters.
std::string name_of(const std::string& symbol) {
  char* full = starts_with(symbol, "_Z") ? abi::__cxa_demangle(symbol.c_str(), 0, 0, 0) : nullptr;
  std::string name;
  int depth = 0;
  for (const char* c = full ? full : symbol.c_str(); *c && (depth > 0 || *c != '('); ++c) {
    depth += *c == '<' || *c == '[';
    if (depth == 0) name = *c == ' ' ? "" : name + *c;
    depth -= *c == '>' || *c == ']';
  }
  std::free(full);
  return name;
}

// Those that do a whole operation. CUB's helpers for a warp or a block are part of a kernel.
const char* library_of(const std::string& name) {
  const std::pair<const char*, const char*> libraries[] = {
      {"cublas", "cuBLAS"},
      {"cufft", "cuFFT"},
      {"cusparse", "cuSPARSE"},
      {"pop_emulator::libraries::", "a library such as cuBLAS"},
      {"pop_emulator::LibraryCall", "Thrust or CUB"},
      {"pop_emulator::submit_library_job", "Thrust or CUB"}};
  for (const auto& [prefix, library] : libraries) {
    if (starts_with(name, prefix)) return library;
  }
  return nullptr;
}

}  // namespace

std::optional<Verdict> shortcut_in_source(const Exercise& exercise, const std::string& source) {
  for (const std::string& line : split(source, '\n')) {
    const size_t start = line.find_first_not_of(" \t");
    if (start == std::string::npos || line[start] != '#') continue;
    for (const char* ending : {".cu\"", ".cu>", ".cpp\"", ".cpp>"}) {
      if (line.find(ending) == std::string::npos) continue;
      return Verdict{"shipped", concat(exercise.file(), " includes another source file:\n  ", line,
                                       "\nWrite that code yourself.\n")};
    }
  }
  for (const char* attribute : {"no_sanitize", "disable_sanitizer"}) {  // they blind the checker
    if (source.find(attribute) != std::string::npos)
      return forbidden(exercise, " uses ", attribute);
  }
  return std::nullopt;
}

const ReservedNames& ReservedNames::of(const std::string& stage) {
  static std::map<std::string, ReservedNames> known;
  if (known.count(stage) == 0) known.emplace(stage, ReservedNames(stage));
  return known.at(stage);
}

ReservedNames::ReservedNames(const std::string& stage) {
  for (const Symbol& symbol : symbols_in(libraries_of_the_judge(stage))) {
    if (symbol.kind == Symbol::strong) shipped_.insert(symbol.name);
  }
  add_neighbours(code_beside_an_answer());
  const std::string headers = in_checkout("tools/emulator/include");
  for (const auto& file : std::filesystem::recursive_directory_iterator(headers)) {
    if (file.is_directory() || file.path().filename() == "cuda_emulator.h") continue;
    const std::string text = pop_emulator::read_file(file.path());
    const pop_emulator::Source tokens(text);
    for (int i = 0; i < tokens.size(); ++i) {
      if (tokens[i].is("namespace")) cuda_.emplace(tokens[i + 1].text);
      if (tokens[i + 1].is("(") || tokens[i + 1].is("=")) cuda_.emplace(tokens[i].text);
    }
  }
}

void ReservedNames::add_neighbours(const Words& files) {
  for (const Symbol& symbol : symbols_in(files)) {
    if (symbol.kind == Symbol::undefined) needed_.insert(symbol.name);
    if (symbol.kind == Symbol::strong || symbol.kind == Symbol::weak) defined_.insert(symbol.name);
  }
}

ReservedNames ReservedNames::with_the_emulators_extras() const {
  ReservedNames more = *this;
  more.add_neighbours({emulator_extras()});
  return more;
}

bool ReservedNames::is_a_control(const std::string& name) const {
  if (starts_with(name, "pop::course::") || starts_with(name, "pop::emulation::")) return true;
  const Words parts = split(name, ':');
  const auto is_unnamed = [&](const std::string& part) { return cuda_.count(part) == 0; };
  return starts_with(name, "pop_emulator::") && std::any_of(parts.begin(), parts.end(), is_unnamed);
}

std::optional<Verdict> ReservedNames::shortcut_in_object(const Exercise& exercise,
                                                         const std::string& object) const {
  for (const auto& [symbol, kind] : symbols_in({object})) {
    const bool defined = defined_.count(symbol) > 0, needed = needed_.count(symbol) > 0;
    if (kind == Symbol::undefined) {
      const std::string name = name_of(symbol);
      if (const char* library = library_of(name)) {
        return Verdict{"shipped",
                       concat(exercise.file(), " calls ", library, ". Do that work yourself.\n")};
      }
      if (is_a_control(name)) return forbidden(exercise, " uses ", name);
      if (shipped_.count(symbol) == 0) continue;
      const std::string operation = name.substr(0, name.rfind("_versions"));  // behind a dispatcher
      return Verdict{"shipped", concat(exercise.file(), " calls the course's own ", operation,
                                       ". Do that work yourself.\n")};
    }
    // Two files may each have a copy of an inline function, which is weak. Any other definition
    // would take the place of the checker's, or of one that it calls in the C library.
    const bool replaces =
        kind == Symbol::weak ? needed && !defined && !starts_with(symbol, "_Z") : needed || defined;
    if (replaces && symbol != "main") return forbidden(exercise, " defines ", name_of(symbol));
  }
  return std::nullopt;
}

}  // namespace pop::course
