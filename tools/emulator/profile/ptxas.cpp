#include "tools/emulator/profile/ptxas.hpp"

#include <stdexcept>

#include "common/support/strings.hpp"

namespace pop_emulator {
namespace {

constexpr double patience = 60;  // seconds

int number_before(const std::string& line, const char* words) {
  const size_t at = line.find(words);
  return at == line.npos ? 0 : std::atoi(line.c_str() + line.rfind(' ', at - 1) + 1);
}

// ptxas info    : Compiling entry function '_Z5scalePf' for 'sm_90'
//     0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
// ptxas info    : Used 10 registers, used 1 barriers, 4096 bytes smem
void read_report(const std::string& report, std::vector<CompiledKernel>& kernels) {
  bool is_open = false;
  for (const std::string& line : pop::split(report, '\n')) {
    if (line.find("Compiling entry function '") != line.npos) {
      kernels.push_back({pop::split(line, '\'')[1]});
      is_open = true;
    }
    if (!is_open) continue;
    kernels.back().spilled_bytes += number_before(line, " bytes spill stores");
    kernels.back().registers = number_before(line, " registers");
    kernels.back().shared_bytes = number_before(line, " bytes smem");
    is_open = kernels.back().registers == 0;
  }
}

}  // namespace

std::vector<CompiledKernel> ask_ptxas(const ProfileOptions& options, const Words& sources,
                                      int standard, const std::string& folder) try {
  if (options.nvcc.empty()) return {};
  const auto architecture = static_cast<int>(options.gpu.architecture);
  Words words = Words{options.nvcc} + options.for_nvcc_alone + options.compiling.flags;
  words = words + Words{pop::concat("-arch=sm_", architecture, architecture == 90 ? "a" : ""),
                        pop::concat("-std=c++", standard),
                        "--extended-lambda",
                        "--expt-relaxed-constexpr",
                        "-cubin",
                        "-Xptxas=-v",
                        "-o",
                        folder + "/nvcc.cubin",
                        "-x",
                        "cu"};
  for (const std::string& include : options.compiling.include_folders)
    words.push_back("-I" + include);

  std::vector<CompiledKernel> kernels;
  for (const std::string& source : sources) {
    const Exit exit =
        pop::run_process({words + Words{source}, {"LC_ALL=C", "TMPDIR=" + folder}, patience});
    if (exit.status == 0) read_report(exit.err + exit.out, kernels);
  }
  return kernels;
} catch (const std::runtime_error&) {
  return {};
}

}  // namespace pop_emulator
