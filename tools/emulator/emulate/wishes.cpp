#include "tools/emulator/emulate/wishes.hpp"

#include <algorithm>

#include "common/cli/command_line.hpp"
#include "common/error.hpp"

namespace pop_emulator {
namespace {

constexpr const char* summary =
    "Compiles a CUDA program for the CPU, runs it, and explains what is wrong with its kernels.\n"
    "-I FOLDER and -D NAME=VALUE work as with nvcc. What follows -- goes to the program.";

// Takes out what belongs to the compiler and to the program, and returns the rest.
std::vector<char*> own_words(int argc, char** argv, Wishes& wishes) {
  std::vector<char*> own = {argv[0]};
  for (int i = 1; i < argc; ++i) {
    const std::string word = argv[i], flag = word.substr(0, 2);
    if (word == "--") {
      wishes.arguments.assign(argv + i + 1, argv + argc);
      break;
    }
    if (flag != "-I" && flag != "-D") {
      own.push_back(argv[i]);
      continue;
    }
    if (word == flag && ++i == argc) throw pop::InputError(flag, " needs a value");
    const std::string value = word == flag ? argv[i] : word.substr(2);
    if (value.empty()) throw pop::InputError(flag, " is empty: give it a value, or leave it out");
    if (flag == "-I") wishes.compiling.include_folders.push_back(value);
    if (flag == "-D") wishes.compiling.flags.push_back(flag + value);
  }
  return own;
}

}  // namespace

std::optional<Wishes> read_wishes(int argc, char** argv) {
  Wishes wishes;
  const std::vector<std::string> orders(std::begin(order_names), std::end(order_names));
  std::string order = orders[0];
  std::deque<pop::Usage> usages(1);
  usages[0]
      .flags.add("files", wishes.sources, "The program's .cu files")
      .add("--counts", wishes.counts, "Count sectors, bank conflicts, atomics and barriers")
      .add("--report", wishes.output.report, "Draw who touches what, in an HTML file")
      .choose("--order", order, "The order in which blocks and threads run", orders)
      .advanced()
      .add("--seed", wishes.options.seed, "Of the shuffled order", 0, 1e18)
      .add("--steps", wishes.options.step_budget, "A block that takes more is in an endless loop",
           1, 1e18)
      .add("--time-limit", wishes.seconds, "Stop the program after so many seconds; 0 for never", 0,
           1e6)
      .add("--compiler", wishes.compiling.compiler, "g++ or clang++, if not the one of this build")
      .add("--figures", wishes.output.figures, "Write the pictures to a folder, as SVG files")
      .add("--json", wishes.output.json, "Print one JSON object, with the program's output in it");

  std::vector<char*> words = own_words(argc, argv, wishes);
  const pop::CommandLine line = pop::parse_command_line(
      static_cast<int>(words.size()), words.data(), "./course emulate", summary, usages, {});
  if (line.command < 0) return {};
  if (wishes.sources.empty()) {
    throw pop::InputError("name a file, as in: ./course emulate 00_popcorn/first.cu");
  }
  if (order != "shuffled" && std::count(line.given.begin(), line.given.end(), "--seed") > 0) {
    throw pop::InputError("--seed has no effect without --order shuffled: leave it out");
  }
  wishes.options.order = Order(std::find(orders.begin(), orders.end(), order) - orders.begin());
  return wishes;
}

}  // namespace pop_emulator
