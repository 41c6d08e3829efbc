#include "tools/emulator/profile/options.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "common/support/cli/command_line.hpp"
#include "tools/emulator/emulate/nvcc.hpp"

namespace pop_emulator {

std::optional<ProfileOptions> read_profile_options(int argc, char** argv) {
  constexpr const char* summary =
      "Predicts how long a CUDA program's kernels and copies would take on a GPU, and says why.\n"
      "It takes nvcc's usual flags, such as -I and -D. What follows -- goes to the program.";
  ProfileOptions options;
  const Words line_words(argv, argv + argc);
  const auto dashes = std::find(line_words.begin(), line_words.end(), "--");
  if (dashes != line_words.end()) options.arguments.assign(dashes + 1, line_words.end());
  Words own_words = take_nvcc_flags({line_words.begin(), dashes}, options);

  std::string gpu = default_gpu, names;
  for (const std::string& name : gpu_names()) names += name + ", ";
  std::deque<pop::Usage> usages(1);
  usages[0]
      .flags.add("files", options.sources, "The program's .cu, .cpp and .c files")
      .add("--gpu", gpu, "The GPU to predict for: " + names + "or a file");
  options.report.add_flags(usages[0].flags);
  usages[0]
      .flags.advanced()
      .add("--time-limit", options.seconds, "Stop the program after so many seconds; 0 for never",
           0, 1e6)
      .add("--compiler", options.compiling.compiler, "g++ or clang++, if not the one of this build")
      .add("--nvcc", options.nvcc, "The nvcc to ask for each kernel's registers, or none")
      .add("--json", options.output.json, "Print one JSON object");

  std::vector<char*> words;
  for (std::string& word : own_words) words.push_back(word.data());
  const pop::CommandLine line = pop::parse_command_line(
      static_cast<int>(words.size()), words.data(), "./course profile", summary, usages, {});
  if (line.command < 0) return {};
  if (options.sources.empty()) {
    throw pop::InputError("name a file, as in: ./course profile 00_popcorn/first.cu");
  }
  options.gpu = find_gpu(gpu);
  const double architecture = options.gpu.architecture;
  options.compiling.architecture = architecture < 80 ? 75 : architecture < 90 ? 80 : 90;
  if (!options.architecture.empty()) {
    options.notes.push_back("-arch has no effect here: --gpu chooses the GPU.");
  }
  options.nvcc = options.nvcc.empty() ? find_nvcc() : options.nvcc == "none" ? "" : options.nvcc;
  return options;
}

}  // namespace pop_emulator
