// ./course emulate FILE.cu: compiles a stand-alone CUDA program and runs it under the checker.
#include <algorithm>
#include <csignal>
#include <cstdio>
#include <optional>

#include "common/error.hpp"
#include "common/support/cli/command_line.hpp"
#include "tools/emulator/emulate/verdict.hpp"
#include "tools/emulator/runner/compile.hpp"
#include "tools/emulator/runner/messages.hpp"
#include "tools/emulator/runner/scratch.hpp"

using namespace pop_emulator;

namespace {

struct EmulateOptions {
  Words sources;
  CompileSettings compiling;
  Words arguments;  // of the program
  Options checking;
  double seconds = 0;
  bool counts = false;
  pop::OutputSettings output;
};

constexpr double seconds_of_checking = 32;  // nominal ones: see checker/budget.hpp

constexpr const char* summary =
    "Compiles a CUDA program for the CPU, runs it, and explains what is wrong with its kernels.\n"
    "-I FOLDER and -D NAME=VALUE work as with nvcc. What follows -- goes to the program.";

// Takes out what belongs to the compiler and to the program, and returns the rest.
std::vector<char*> own_words(int argc, char** argv, EmulateOptions& options) {
  std::vector<char*> own = {argv[0]};
  for (int i = 1; i < argc; ++i) {
    const std::string word = argv[i], flag = word.substr(0, 2);
    if (word == "--") {
      options.arguments.assign(argv + i + 1, argv + argc);
      break;
    }
    if (flag != "-I" && flag != "-D") {
      own.push_back(argv[i]);
      continue;
    }
    if (word == flag && ++i == argc) throw pop::InputError(flag, " needs a value");
    const std::string value = word == flag ? argv[i] : word.substr(2);
    if (value.empty()) throw pop::InputError(flag, " is empty: give it a value, or leave it out");
    if (flag == "-I") options.compiling.include_folders.push_back(value);
    if (flag == "-D") options.compiling.flags.push_back(flag + value);
  }
  return own;
}

// Empty if the help was asked for and printed. Throws pop::InputError.
std::optional<EmulateOptions> read_options(int argc, char** argv) {
  EmulateOptions options;
  const std::vector<std::string> orders(std::begin(order_names), std::end(order_names));
  std::string order = orders[0], check = "auto", arch = "sm_75";
  options.checking.step_budget = 0;
  std::deque<pop::Usage> usages(1);
  usages[0]
      .flags.add("files", options.sources, "The program's .cu files")
      .add("--counts", options.counts, "Count sectors, bank conflicts, atomics and barriers")
      .add("--report", options.output.report, "Draw who touches what, in an HTML file")
      .choose("--order", order, "The order in which blocks and threads run", orders)
      .choose("--check", check, "Check all blocks, or a sample where that would take long",
              {"auto", "all"})
      .choose("--arch", arch, "The GPU whose instructions and limits to imitate",
              {"sm_75", "sm_80", "sm_90a"})
      .advanced()
      .add("--seed", options.checking.seed, "Of the shuffled order", 0, 1e18)
      .add("--steps", options.checking.step_budget,
           "A block that takes more is in an endless loop; 0 for no limit", 0, 1e18)
      .add("--time-limit", options.seconds, "Stop the program after so many seconds; 0 for never",
           0, 1e6)
      .add("--compiler", options.compiling.compiler, "g++ or clang++, if not the one of this build")
      .add("--figures", options.output.figures, "Write the pictures to a folder, as SVG files")
      .add("--json", options.output.json, "Print one JSON object, with the program's output in it");

  std::vector<char*> words = own_words(argc, argv, options);
  const pop::CommandLine line = pop::parse_command_line(
      static_cast<int>(words.size()), words.data(), "./course emulate", summary, usages, {});
  if (line.command < 0) return {};
  if (options.sources.empty()) {
    throw pop::InputError("name a file, as in: ./course emulate 00_popcorn/first.cu");
  }
  if (order != "shuffled" && std::count(line.given.begin(), line.given.end(), "--seed") > 0) {
    throw pop::InputError("--seed has no effect without --order shuffled: leave it out");
  }
  options.checking.order = Order(std::find(orders.begin(), orders.end(), order) - orders.begin());
  options.checking.check_budget = check == "all" ? 0 : seconds_of_checking;
  options.compiling.architecture = std::stoi(arch.substr(3));
  return options;
}

}  // namespace

int main(int argc, char** argv) try {
  std::optional<EmulateOptions> options = read_options(argc, argv);
  if (!options) return 0;
  const std::string& file = options->sources[0];
  pop::Output output(file.substr(file.rfind('/') + 1), options->output);
  for (const std::string& source : options->sources) output.reads(source);

  const Scratch scratch;
  const std::string program = scratch / "program";
  const Compiled compiled = compile_checked(program, options->sources, options->compiling);
  std::fputs(compiled.messages.c_str(), stderr);
  if (!compiled.succeeded) return 2;

  pop::Command command{
      Words{program} + options->arguments, {}, options->seconds, options->output.json};
  std::string printed;  // all of it, where Exit::out keeps only the start
  command.output = [&](std::string_view piece) { printed += piece; };
  const bool count = options->counts || output.wants_pictures();
  Results results = run_checked(command, options->checking, count);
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
