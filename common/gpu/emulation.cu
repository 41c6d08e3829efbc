// The emulator's answers. In a program for a GPU, no_emulator.cpp gives them.
#include "common/support/emulation.hpp"

#ifdef POP_EMULATED

#include <cuda_emulator.h>

#include <utility>

namespace pop::emulation {
namespace {

Counts convert(const pop_emulator::Counts& c) {
  return {c.sectors, c.fewest_sectors, c.bank_conflicts, c.atomics, c.barriers};
}

}  // namespace

void imitate(int architecture) { pop_emulator::options().architecture = architecture; }

int findings() { return pop_emulator::findings_printed(); }

std::vector<const void*> checked_kernels() { return pop_emulator::checked_kernels(); }

std::vector<KernelCounts> count(const std::function<void()>& job) {
  std::vector<KernelCounts> kernels;
  for (const pop_emulator::KernelCounts& kernel : pop_emulator::count(job)) {
    kernels.push_back({convert(kernel), kernel.kernel, kernel.launches, {}, kernel.picture});
    for (const pop_emulator::LineCounts& line : kernel.lines) {
      kernels.back().lines.push_back({convert(line), line.file, line.line});
    }
  }
  return kernels;
}

std::vector<std::string> provoke(const std::function<void()>& job) {
  std::vector<std::string> reports;
  for (const auto& finding : pop_emulator::collect_findings(job)) reports.push_back(finding.text);
  return reports;
}

void unchecked(const std::function<void()>& job) {
  struct Pause {
    const bool was_checking = std::exchange(pop_emulator::options().check, false);
    ~Pause() { pop_emulator::options().check = was_checking; }
  } pause;
  job();
}

}  // namespace pop::emulation

#endif
