// ./course emulate FILE.cu: compiles a stand-alone CUDA program and runs it under the checker.
#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "tools/emulator/emulate/rules.hpp"
#include "tools/emulator/emulate/verdict.hpp"
#include "tools/emulator/runner/architecture.hpp"
#include "tools/emulator/runner/scratch.hpp"

using namespace pop_emulator;

namespace {

constexpr int does_not_compile = 2;

Results run(const std::string& program, const EmulateOptions& options, const Report& report,
            bool count) {
  pop::Command command{Words{program} + options.arguments, report.environment(), options.seconds,
                       options.output.json};
  std::string printed;  // all of it, where Exit::out keeps only the start
  command.output = [&](std::string_view piece) { printed += piece; };
  const int input = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);  // a captured program would get none
  command.prepare = [input] { dup2(input, STDIN_FILENO); };
  Results results = run_checked(command, options.checking, count);
  results.exit.out = std::move(printed);
  return results;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::optional<EmulateOptions> options = read_options(argc, argv);
  if (!options) return 0;
  const std::string& file = options->sources[0];
  pop::Output output(file.substr(file.rfind('/') + 1), options->output);
  for (const std::string& source : options->sources) output.reads(source);

  const Scratch scratch;
  const Report report(options->report, options->sources, scratch / "recording");
  Program program(scratch / "program", options->sources, report.with_recorder(options->compiling));
  Rules rules(*options, program, scratch / "");
  const std::string architecture = architecture_name(program.settings().architecture);
  for (const std::string& note : options->notes) std::fprintf(stderr, "%s\n", note.c_str());
  if (const std::string& reason = program.reason_for_architecture(); !reason.empty()) {
    std::fprintf(stderr, "Imitating %s, for %s.\n", architecture.c_str(), reason.c_str());
  }
  const Compiled compiled = program.build();
  std::fputs(compiled.messages.c_str(), stderr);
  if (!compiled.succeeded || !rules.allow_start()) return does_not_compile;

  const bool count = options->counts || output.wants_pictures() || report.is_wanted();
  Results results = run(scratch / "program", *options, report, count);
  std::fputs(results.exit.err.c_str(), stderr);
  if (!rules.allow_verdict(results.exit.signal == SIGINT)) return does_not_compile;
  if (program.warns_of_fault(compiled.messages)) {
    results.unchecked.push_back("The checker cannot see what the compiler warns of above.");
  }
  if (rules.warned()) {
    results.unchecked.push_back("nvcc does not take the program as it stands: see the warnings.");
  }

  if (count) show_counts(output, results.kernels);
  output.record("arch", architecture);
  output.record("nvcc", rules.nvcc_judged());
  show_verdict(output, results);
  output.finish();
  report.write(output, program, results);
  if (results.exit.signal == SIGINT) return results.exit.status;
  return !results.findings.empty() || results.exit.timed_out ? 1 : results.exit.status;
} catch (const std::exception& error) {
  std::fprintf(stderr, "emulate: %s\n", error.what());
  return does_not_compile;
}
