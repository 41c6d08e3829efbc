// ./course emulate FILE.cu: compiles a stand-alone CUDA program and runs it under the checker.
#include <csignal>
#include <cstdio>

#include "common/cli/output.hpp"
#include "tools/emulator/emulate/verdict.hpp"
#include "tools/emulator/emulate/wishes.hpp"
#include "tools/emulator/runner/messages.hpp"
#include "tools/emulator/runner/scratch.hpp"

using namespace pop_emulator;

int main(int argc, char** argv) try {
  std::optional<Wishes> wishes = read_wishes(argc, argv);
  if (!wishes) return 0;
  const std::string& file = wishes->sources[0];
  pop::Output output(file.substr(file.rfind('/') + 1), wishes->output);
  for (const std::string& source : wishes->sources) output.reads(source);

  const Scratch scratch;
  const std::string program = scratch / "program";
  const Compiled compiled = compile_checked(program, wishes->sources, wishes->compiling);
  std::fputs(compiled.messages.c_str(), stderr);
  if (!compiled.succeeded) return 2;

  pop::Command command{
      Words{program} + wishes->arguments, {}, wishes->seconds, wishes->output.json};
  std::string printed;  // all of it, where Exit::out keeps only the start
  command.output = [&](std::string_view piece) { printed += piece; };
  const bool count = wishes->counts || output.wants_pictures();
  Results results = run_checked(command, wishes->options, count);
  results.exit.out = std::move(printed);
  if (warns_of_fault(compiled.messages)) {
    results.unchecked.push_back("The checker cannot see what the compiler warns of above.");
  }

  std::fputs(results.exit.err.c_str(), stderr);
  if (count) show_counts(output, results.kernels);
  show_verdict(output, results);
  output.finish();
  if (results.exit.signal == SIGINT) return results.exit.status;
  return !results.findings.empty() || results.exit.timed_out ? 1 : results.exit.status;
} catch (const std::exception& error) {
  std::fprintf(stderr, "emulate: %s\n", error.what());
  return 2;
}
