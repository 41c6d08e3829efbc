// A source file and its own headers as tokens, for what the runner works out without a compiler.
#pragma once

#include <list>

#include "tools/emulator/rewriter/tokens.hpp"
#include "tools/emulator/runner/compile.hpp"

namespace pop_emulator {

struct SourceFile {
  SourceFile(std::string name, std::string text);
  SourceFile(const SourceFile&) = delete;  // the tokens point into the text

  int line_of(int token) const;
  bool begins_directive(int token, std::string_view names) const;  // such as "if ifdef"
  int end_of_directive(int token) const;

  const std::string name;  // as messages show it
  const std::string text;
  const Source tokens;

 private:
  std::vector<size_t> line_starts_;
};

using SourceFiles = std::list<SourceFile>;

// The files, and last a made-up one that defines what the -D flags do.
SourceFiles read_sources(const Words& paths, const CompileSettings& settings);

// Whether they have these tokens in a row, as in {"pragma", "omp"}.
bool spells(const SourceFiles& files, std::initializer_list<std::string_view> tokens);

}  // namespace pop_emulator
