// What a lesson asks of the predictor: see common/support/emulation.hpp.
#include <algorithm>
#include <map>
#include <stdexcept>

#include "common/support/emulation.hpp"
#include "tools/emulator/predict/profile.hpp"

namespace pop::emulation {
namespace {

const char* bound_of(const pop_emulator::Activity& activity, const pop_emulator::Profile& profile) {
  using pop_emulator::Activity;
  switch (activity.kind) {
    case Activity::kernel:
      if (profile.kernels[activity.profile].depends_on_skipped_data) return "unsure: skipped data";
      return pop_emulator::bound_titles[static_cast<int>(profile.kernels[activity.profile].bound)];
    case Activity::copy_to_gpu:
    case Activity::copy_to_host: return "copies";
    case Activity::library: return "a library";
    default: return "DRAM";
  }
}

}  // namespace

PredictedGpu predict_for(const std::string& name) {
  const pop_emulator::GpuSpec gpu = pop_emulator::find_gpu(name);
  pop_emulator::begin_predicting(gpu);
  predicting = Predicting::between_jobs;
  return {gpu.name, gpu.calibrated};
}

Prediction predict(const std::function<void()>& job) {
  predicting = Predicting::in_a_job;
  const pop_emulator::Profile profile = pop_emulator::predict(job);
  predicting = Predicting::between_jobs;
  if (!profile.failure.empty()) throw std::runtime_error(profile.failure);

  std::map<std::string, double> by_bound;
  for (const pop_emulator::Activity& activity : profile.timeline) {
    by_bound[bound_of(activity, profile)] += activity.end_ms - activity.start_ms;
  }
  const auto shorter = [](const auto& a, const auto& b) { return a.second < b.second; };
  const auto longest = std::max_element(by_bound.begin(), by_bound.end(), shorter);
  return {profile.ms, longest == by_bound.end() ? "" : longest->first};
}

}  // namespace pop::emulation
