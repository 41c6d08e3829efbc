// The functions and variables that a program declares outside of functions, and which of them it
// marks for the GPU. It is read from the tokens, with every branch of an #if, so it is a guess:
// device_rules.cpp acts on it only where the compiled object agrees.
#pragma once

#include <map>

#include "tools/emulator/runner/source_files.hpp"

namespace pop_emulator {

struct Marks {  // where a macro leaves it open, both `host` and `device` are set
  bool host = false, device = false, kernel = false, constant = false;

  bool for_gpu() const { return device || kernel || constant; }
  bool gpu_only() const { return for_gpu() && !host; }
  void add(const Marks& other);
};

struct Declared {
  enum Kind { definition, prototype, variable };  // the first two are of functions

  Kind kind;
  const SourceFile* file;
  int first_line, body_line, last_line;
  Marks marks, inside = {};  // the latter are in its body, on lambdas
  bool is_constexpr = false, is_array = false, returns_value = false;
  bool may_point = false;  // a variable that is a pointer, or of a type that may hold one
};

// By name, without namespace or class. Every operator is "operator".
using Outline = std::multimap<std::string, Declared, std::less<>>;

Outline outline_of(const SourceFiles& files);

}  // namespace pop_emulator
