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

std::string explain_linker(const std::string& messages);  // that failed

// Is one of these about a fault that the checker cannot see, such as a variable that was never set?
bool warns_of_fault(const std::string& warnings);

}  // namespace pop_emulator
