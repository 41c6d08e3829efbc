#include <cuda_emulator.h>

#include <algorithm>
#include <exception>

#include "tools/course/harness/observer.hpp"
#include "tools/emulator/predict/profile.hpp"

namespace pop::course {
namespace {

using pop_emulator::Counts;
using pop_emulator::KernelCounts;

Spent add_up(const std::vector<KernelCounts>& kernels, int64_t Counts::*count) {
  Spent spent;
  int64_t most = 0;
  for (const KernelCounts& kernel : kernels) {
    spent.total += kernel.*count;
    for (const pop_emulator::LineCounts& line : kernel.lines) {
      if (line.*count <= most) continue;
      most = line.*count;
      spent.worst_line = concat(line.file, ':', line.line);
    }
  }
  return spent;
}

// A fault in one of the course's helpers is told from the learner's line that called it.
std::string told(const pop_emulator::Finding& finding) {
  for (const pop_emulator::Evidence& at : finding.evidence) {
    if (at.file.find("/exercises/") == std::string::npos) continue;
    if (!ends_with(at.what, "(called from here)")) break;
    return concat(at.file, ':', at.line, ": it went wrong in a call from this line.\n",
                  finding.text);
  }
  return finding.text;
}

}  // namespace

Observation observe(const Trial::Job& job, int order, uint64_t seed) {
  pop_emulator::options().order = static_cast<pop_emulator::Order>(order);
  pop_emulator::options().seed = seed;

  std::vector<KernelCounts> kernels;
  std::exception_ptr thrown;
  const Trial::Job guarded = [&] {
    try {
      job();
    } catch (const std::exception&) {
      thrown = std::current_exception();
    }
  };
  const auto findings = pop_emulator::collect_findings([&] {
    if (order == 0) {
      kernels = pop_emulator::count(guarded);
    } else {
      guarded();
    }
  });
  // A finding says more than the CUDA error that follows from it, and than later findings.
  if (!findings.empty()) return {Failure{findings[0].kind, told(findings[0])}, {}};
  if (thrown) std::rethrow_exception(thrown);
  if (order != 0) return {};

  Spent launches;
  for (const KernelCounts& kernel : kernels) launches.total += kernel.launches;
  return {std::nullopt,
          {{Cost::launches, launches},
           {Cost::loads, add_up(kernels, &Counts::loads)},
           {Cost::stores, add_up(kernels, &Counts::stores)},
           {Cost::sectors, add_up(kernels, &Counts::sectors)},
           {Cost::bank_conflicts, add_up(kernels, &Counts::bank_conflicts)},
           {Cost::atomics, add_up(kernels, &Counts::atomics)},
           {Cost::barriers, add_up(kernels, &Counts::barriers)},
           {Cost::shared_loads, add_up(kernels, &Counts::shared_loads)},
           {Cost::tensor_multiply_adds, add_up(kernels, &Counts::tensor_multiply_adds)},
           {Cost::wgmma_multiply_adds, add_up(kernels, &Counts::wgmma_multiply_adds)},
           {Cost::overlapped_multiply_adds, add_up(kernels, &Counts::overlapped_multiply_adds)},
           {Cost::cp_async_bytes, add_up(kernels, &Counts::cp_async_bytes)},
           {Cost::tma_bytes, add_up(kernels, &Counts::tma_bytes)},
           {Cost::ldmatrix_bytes, add_up(kernels, &Counts::ldmatrix_bytes)}}};
}

std::string last_writer(const void* address) {
  const auto writer = pop_emulator::last_writer(address);
  return writer ? concat(writer->thread, ", at ", writer->file, ':', writer->line) : "";
}

void predict_for(const std::string& gpu) {
  pop_emulator::begin_predicting(pop_emulator::find_gpu(gpu));
}

std::string prediction_of(const Trial::Job& job) {
  const pop_emulator::Profile profile = pop_emulator::predict(job);
  expect(profile.failure.empty(), profile.failure);
  expect(!profile.kernels.empty(), "It launches no kernel.");

  double kernels_ms = 0, busy_ms = 0, most_ms = -1;
  std::string bound, advice;
  for (const pop_emulator::KernelProfile& kernel : profile.kernels) {
    const double ms = kernel.ms * static_cast<double>(kernel.launches);
    const double blocks = 1.0 * kernel.grid[0] * kernel.grid[1] * kernel.grid[2];
    kernels_ms += ms;
    busy_ms += ms * std::min(1.0, blocks / profile.gpu.sms);
    if (ms <= most_ms) continue;
    most_ms = ms;
    bound = pop_emulator::bound_titles[static_cast<int>(kernel.bound)];
    advice = kernel.advice;
  }
  if (kernels_ms < profile.ms / 2) {
    bound = "copies and waits";
    advice = "For most of the time, no kernel runs.";
  }
  return concat(profile.ms, '\n', busy_ms / kernels_ms, '\n', bound, '\n', advice);
}

void find_lines_with(std::string (*addr2line)(const std::string&)) {
  pop_emulator::options().addr2line = addr2line;
}

}  // namespace pop::course
