// From a learner's files to objects and programs, without a build system, which would take seconds
// longer. `./course emulate` and the exercise runner both compile through here.
#pragma once

#include <string>
#include <vector>

#include "common/support/process.hpp"

namespace pop_emulator {

using pop::Exit;
using pop::Words;
using pop::operator+;  // NOLINT(misc-unused-using-decls): the check misses operators

struct Compiled {
  bool succeeded = false;
  std::string messages;  // the errors, or else the warnings, for a person
  bool timed_out = false;
};

struct CompileSettings {
  Words include_folders = {};  // of a CUDA file's own headers, which are rewritten too
  Words flags = {};            // more of them for the compiler, such as "-DN=8"
  std::string root = ".";      // messages name the files in this folder relative to it
  std::string compiler = {};   // g++ or clang++; empty for the one that built the emulator
  bool own_headers = true;     // if not, an error in a header is blamed on the line that led there
  double seconds = 0;          // for each run of the compiler; 0 for no limit

  int architecture = 0;  // to imitate: 75, 80 or 90; 0 for the oldest that will do

  // These are for whole programs.
  int standard = 0;                // of C++: 17 or 20; 0 for the older, if that will do
  bool relaxed_constexpr = false;  // kernels may call constexpr functions of the host
  Words libraries = {};            // for the linker, such as "-lpng"
};

enum class Code { checked_cuda, unchecked_cuda, host };

// These throw std::runtime_error if a file cannot be read or written, or the compiler does not
// start. The files on the way to an object or a program are written beside it.
Compiled compile_object(const std::string& object, const std::string& source, Code code,
                        const CompileSettings& settings);
Compiled compile_checked(const std::string& program, const Words& sources,
                         const CompileSettings& settings);

// Whether a source declares a variable without a value, as in `float sum;`. It may say yes wrongly.
bool may_leave_variable_unset(const std::string& text);

// Runs a compiler or a linker, in English, since we read what it says. Throws on Ctrl-C.
Exit run_tool(const Words& words, const std::string& folder = "", double seconds = 0);

}  // namespace pop_emulator
