// The compiler speaks of rewritten code and of the emulator's headers. This puts what it says in
// terms of the file that the learner wrote.
#pragma once

#include <string>
#include <vector>

namespace pop_emulator {

// The warnings if it succeeded, and else the errors: each once, with its line and any advice.
// It reads g++, clang and nvcc. `files` are the learner's, named relative to `root` if in it.
std::string explain_compiler(const std::string& messages, bool succeeded,
                             const std::vector<std::string>& files, const std::string& root);

// Where a program breaks one of the rules that nvcc has, and a C++ compiler has not.
struct Breach {
  enum Weight {
    doubtful,  // nvcc warns of it, or takes it only with a flag or in another version
    refused,   // when nvcc compiles the kernels
    wrong,     // whatever nvcc says of the kernels
  };

  Weight weight;
  std::string file;
  int line;  // 0 if it is about the whole file
  std::string what, advice;
};

using Breaches = std::vector<Breach>;

bool any_is_error(const Breaches& breaches);

// The errors if there are any, and else the warnings: one for each line.
std::string explain_breaches(const Breaches& breaches, const std::string& root);

std::string explain_linker(const std::string& messages);  // that failed

}  // namespace pop_emulator
