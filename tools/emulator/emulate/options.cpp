#include "tools/emulator/emulate/options.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "common/support/cli/command_line.hpp"
#include "tools/emulator/emulate/nvcc.hpp"

namespace pop_emulator {
namespace {

constexpr double seconds_of_checking = 24;  // nominal ones: see checker/budget.hpp

constexpr const char* summary =
    "Compiles a CUDA program for the CPU, runs it, and explains what is wrong with its kernels.\n"
    "It takes nvcc's usual flags, such as -I and -D. What follows -- goes to the program.";

}  // namespace

std::optional<EmulateOptions> read_options(int argc, char** argv) {
  EmulateOptions options;
  const std::vector<std::string> orders(std::begin(order_names), std::end(order_names));
  std::string order = orders[0], check = "auto";
  const Words line_words(argv, argv + argc);
  const auto dashes = std::find(line_words.begin(), line_words.end(), "--");
  if (dashes != line_words.end()) options.arguments.assign(dashes + 1, line_words.end());
  Words own_words = take_nvcc_flags({line_words.begin(), dashes}, options);

  options.checking.step_budget = 0;
  std::deque<pop::Usage> usages(1);
  usages[0]
      .flags.add("files", options.sources, "The program's .cu, .cpp and .c files")
      .add("--counts", options.counts, "Count sectors, bank conflicts, atomics and barriers");
  options.report.add_flags(usages[0].flags);
  usages[0]
      .flags.choose("--order", order, "The order in which blocks and threads run", orders)
      .choose("--check", check, "Check all blocks, or a sample where that would take long",
              {"auto", "all"})
      .add("--arch", options.architecture,
           "The GPU to imitate: sm_75, sm_80 or sm_90a; by default the oldest that will do")
      .advanced()
      .add("--seed", options.checking.seed, "Of the shuffled order", 0, 1e18)
      .add("--steps", options.checking.step_budget,
           "A block that takes more is in an endless loop; 0 for no limit", 0, 1e18)
      .add("--time-limit", options.seconds, "Stop the program after so many seconds; 0 for never",
           0, 1e6)
      .add("--compiler", options.compiling.compiler, "g++ or clang++, if not the one of this build")
      .add("--nvcc", options.nvcc, "The nvcc to ask if it takes the program, or none")
      .add("--figures", options.output.figures, "Write the pictures to a folder, as SVG files")
      .add("--json", options.output.json, "Print one JSON object, with the program's output in it");

  std::vector<char*> words;
  for (std::string& word : own_words) words.push_back(word.data());
  const pop::CommandLine line = pop::parse_command_line(
      static_cast<int>(words.size()), words.data(), "./course emulate", summary, usages, {});
  if (line.command < 0) return {};
  if (options.sources.empty()) {
    throw pop::InputError("name a file, as in: ./course emulate 00_popcorn/first.cu");
  }
  for (const std::string& source : options.sources) {
    for (const char* ending : {".o", ".a", ".so"}) {
      if (!pop::ends_with(source, ending)) continue;
      throw pop::InputError(source, " is compiled already: name its source files instead");
    }
  }
  if (order != "shuffled" && std::count(line.given.begin(), line.given.end(), "--seed") > 0) {
    throw pop::InputError("--seed has no effect without --order shuffled: leave it out");
  }
  options.checking.order = Order(std::find(orders.begin(), orders.end(), order) - orders.begin());
  options.checking.check_budget = check == "all" ? 0 : seconds_of_checking;
  if (!options.architecture.empty()) set_architecture(options.architecture, options);
  options.nvcc = options.nvcc.empty() ? find_nvcc() : options.nvcc == "none" ? "" : options.nvcc;
  return options;
}

}  // namespace pop_emulator
