// g++ or clang++, with the flags that make it compile rewritten CUDA.
#pragma once

#include "tools/emulator/runner/compile.hpp"

namespace pop_emulator {

class Compiler {
 public:
  explicit Compiler(const CompileSettings& settings);

  const std::string& name() const { return name_; }
  bool is_clang() const { return clang_; }

  Words cuda_flags(int architecture) const;  // for any rewritten file
  Words checked_flags() const;               // and for one that the checker is to watch

  // Adds the settings' flags, and the warnings that find bugs.
  Exit run(const Words& more, const std::string& folder = "") const;
  Exit run_c(const Words& more) const;

  // `files` are the learner's own.
  Compiled explained(const Exit& exit, Words files) const;

 private:
  const CompileSettings& settings_;
  std::string name_;
  bool clang_;
};

}  // namespace pop_emulator
