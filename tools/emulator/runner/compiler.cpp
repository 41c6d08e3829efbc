#include "tools/emulator/runner/compiler.hpp"

#include <csignal>
#include <stdexcept>

#include "common/support/strings.hpp"
#include "pop_emulator_toolchain.hpp"
#include "tools/emulator/rewriter/rewrite.hpp"
#include "tools/emulator/runner/messages.hpp"

namespace pop_emulator {

Compiler::Compiler(const CompileSettings& settings)
    : settings_(settings),
      name_(settings.compiler.empty() ? toolchain::compiler : settings.compiler),
      clang_(run_tool({name_, "--version"}).out.find("clang") != std::string::npos) {}

Words Compiler::cuda_flags(int architecture) const {
  return pop::split(toolchain::emulated_flags, ';') +
         Words{"-isystem", toolchain::include_folder,
               pop::concat("-DPOP_ARCH=", 10 * architecture)};
}

// With a section for each function and variable, the object tells which uses which.
Words Compiler::checked_flags() const {
  return pop::split(clang_ ? toolchain::clang_flags : toolchain::gcc_flags, ';') +
         Words{"-ffunction-sections", "-fdata-sections"};
}

// A starter has arguments that it does not use yet.
Exit Compiler::run(const Words& more, const std::string& folder) const {
  Words words = {name_, "-std=gnu++17", "-pipe", "-Wall", "-Wno-unused", "-Wno-sign-compare"};
  words = words + (clang_ ? Words{"-ferror-limit=10", "-fno-caret-diagnostics",
                                  "-Wconditional-uninitialized"}
                          : Words{"-fmax-errors=10", "-fno-diagnostics-show-caret"});
  return run_tool(words + settings_.flags + more, folder, settings_.seconds);
}

Exit Compiler::run_c(const Words& more) const {
  return run_tool(Words{name_, "-x", "c"} + settings_.flags + more, "", settings_.seconds);
}

Compiled Compiler::explained(const Exit& exit, Words files) const {
  for (std::string& file : files) file = shown_name(file, settings_.root);
  const bool succeeded = exit.status == 0;
  return {succeeded, explain_compiler(exit.err, succeeded, files, settings_.root), exit.timed_out};
}

Exit run_tool(const Words& words, const std::string& folder, double seconds) {
  Exit exit = pop::run_process({words, {"LC_ALL=C"}, seconds, true, folder});
  if (exit.signal == SIGINT) throw std::runtime_error("interrupted");
  return exit;
}

}  // namespace pop_emulator
