// Takes the runtime's work while times are predicted, and makes a Profile of it.
#include "tools/emulator/predict/profile.hpp"

#include <cuda_emulator.h>

#include <algorithm>
#include <memory>
#include <stdexcept>

#include "tools/emulator/checker/events.hpp"
#include "tools/emulator/predict/job.hpp"
#include "tools/emulator/predict/launches.hpp"
#include "tools/emulator/predict/model/transfers.hpp"
#include "tools/emulator/predict/timeline.hpp"
#include "tools/emulator/runtime/predictor.hpp"

namespace pop_emulator {
namespace profiler {
namespace {

// A copy, a fill or a library's call, while it tells us what it touches.
struct OtherWork {
  std::string name;
  Slot slot;
  double read = 0, written = 0, from_host = 0, to_host = 0, matmul_ms = 0;
  bool pageable = false, reads_invalid = false;
  Span last_written{};
};

struct Job {
  PredictOptions options;
  Timeline timeline;
  Profile profile = {};
  std::vector<const Launches::Known*> kernels = {};  // as in the profile
  std::optional<OtherWork> work = {};
};

class Profiler final : public Predictor {
 public:
  explicit Profiler(const GpuSpec& gpu) : gpu_(gpu) {
    const auto& sm = gpu.sm;
    model = {static_cast<int>(gpu.architecture),
             static_cast<int>(gpu.sms),
             static_cast<int>(sm.warps) * warpSize,
             static_cast<int>(sm.blocks),
             static_cast<size_t>(sm.shared_bytes - sm.reserved_shared_bytes),
             static_cast<size_t>(sm.shared_bytes)};
    memory_bytes = static_cast<size_t>(gpu.dram.bytes);
  }

  cudaError_t launch(const Launch& launch, const Stream& stream) override {
    if (!job_ || !job_->profile.failure.empty()) return cudaSuccess;
    finish_work();
    const auto [known, running_ms] = launches_.predict(launch, job_->options);
    if (!known)
      return cudaErrorInvalidClusterSize;  // the runtime tries again, with the kernel's own
    Profile& profile = job_->profile;
    profile.failure = known->failure;
    if (!known->failure.empty()) return cudaErrorLaunchFailure;

    std::vector<const Launches::Known*>& kernels = job_->kernels;
    const size_t place = std::find(kernels.begin(), kernels.end(), known) - kernels.begin();
    if (place == kernels.size()) {
      kernels.push_back(known);
      profile.kernels.push_back(known->profile);
    }
    ++profile.kernels[place].launches;
    if (runs_task_of_kernel())
      note("Kernels launch kernels here, and only the launches of the sampled blocks are counted.");
    Activity activity{Activity::kernel, known->profile.kernel};
    activity.profile = static_cast<int>(place);
    job_->timeline.add(std::move(activity), Slot(stream), running_ms, known->busy_ms);
    return cudaSuccess;
  }

  void work_begins(const char* name, const Stream& stream) override {
    if (!job_) return;
    finish_work();
    const bool only_manages = strstr(name, "alloc") || strstr(name, "cudaFree");
    if (!only_manages) job_->work.emplace(OtherWork{name, Slot(stream)});
  }

  void work_touches(const Span& span, bool writes) override {
    OtherWork* const work = job_ && job_->work ? &*job_->work : nullptr;
    if (writes) launches_.overwritten(span, !work || !work->reads_invalid);
    if (!work) return;
    work->reads_invalid |= !writes && launches_.is_invalid(span.begin);
    work->last_written = writes ? span : work->last_written;
    const Region* const region = region_near(span.begin);
    const auto bytes = static_cast<double>(span.row_bytes * span.rows);
    if (region && region->space != Space::pinned) {
      (writes ? work->written : work->read) += bytes;
    } else {
      (writes ? work->to_host : work->from_host) += bytes;
      work->pageable |= !region && !find_registered(span.begin, span.extent());
    }
  }

  void work_multiplies(Factors type, double flops) override {
    if (!job_ || !job_->work) return;
    job_->work->matmul_ms += library_matmul_ms(type, flops, gpu_);
    launches_.overwritten(job_->work->last_written, false);
  }

  void graph_begins() override {
    if (job_) finish_work(), job_->timeline.graph_begins();
  }
  void graph_ends() override {
    if (job_) finish_work(), job_->timeline.graph_ends();
  }

  double ms_between(const Progress& start, const Progress& stop) override {
    return job_ ? (finish_work(), job_->timeline.ms_between(start, stop)) : 0;
  }

  void describe(cudaDeviceProp& properties) const override {
    snprintf(properties.name, sizeof properties.name, "predicted %s", gpu_.name.c_str());
    properties.l2CacheSize = static_cast<int>(gpu_.l2.bytes);
    properties.clockRate = static_cast<int>(gpu_.clock_ghz * 1e6);
  }

  int blocks_per_sm(const void* kernel, int threads, size_t dynamic_bytes) const override {
    const Resources resources =
        launches_.resources_of(kernel, job_ ? job_->options : PredictOptions{});
    return occupancy_of(gpu_, threads, dynamic_bytes, resources).blocks_per_sm;
  }

  void begin_job(const PredictOptions& options) { job_.reset(new Job{options, Timeline(gpu_)}); }

  Profile end_job() {
    finish_work();
    const std::unique_ptr<Job> job = std::move(job_);
    job->timeline.finish(job->profile);
    job->profile.gpu = gpu_;
    if (!job->profile.failure.empty()) forget_fault();
    return std::move(job->profile);
  }

  const bool had_checker = std::exchange(checker::present, false);

 private:
  void finish_work() {
    if (!job_->work) return;
    const OtherWork work = *std::exchange(job_->work, std::nullopt);
    const bool is_copy = work.name.rfind("cudaMemcpy", 0) == 0,
               is_fill = work.name.rfind("cudaMemset", 0) == 0;
    if (work.from_host > 0 && work.to_host > 0 && is_copy) return;
    Activity activity{is_fill              ? Activity::fill
                      : !is_copy           ? Activity::library
                      : work.from_host > 0 ? Activity::copy_to_gpu
                      : work.to_host > 0   ? Activity::copy_to_host
                                           : Activity::copy_on_gpu,
                      work.name};
    activity.bytes = is_copy ? work.read + work.from_host : work.read + work.written;
    activity.pageable = work.pageable;

    double ms = std::max(streaming_ms(work.read, work.written, gpu_), work.matmul_ms);
    double latency = gpu_.launch.graph_us / 1e3;
    if (activity.kind == Activity::copy_to_gpu || activity.kind == Activity::copy_to_host) {
      const bool to_gpu = activity.kind == Activity::copy_to_gpu;
      ms = copy_ms(activity.bytes, to_gpu, work.pageable, gpu_);
      latency =
          std::max((to_gpu ? gpu_.copy.to_gpu_us : gpu_.copy.to_host_us) - gpu_.launch.queued_us,
                   0.0) /
          1e3;
    } else if (activity.kind == Activity::library) {
      latency *= 3;
      note(work.matmul_ms > 0 ? "A matmul of cuBLAS is not traced: its time is that of its flops "
                                "or its bytes, at a fixed share of the peak."
                              : words(work.name, " is not traced, so its time is a guess."));
    }
    job_->timeline.add(std::move(activity), work.slot, latency + ms, ms);
  }

  void note(const std::string& text) {
    std::vector<std::string>& notes = job_->profile.notes;
    if (!std::count(notes.begin(), notes.end(), text)) notes.push_back(text);
  }

  const GpuSpec gpu_;
  Launches launches_{gpu_};
  std::unique_ptr<Job> job_;
};

Profiler& the_profiler() {
  if (!predictor) throw std::logic_error("call begin_predicting() before predict()");
  return *static_cast<Profiler*>(predictor);
}

}  // namespace

void begin_job(const PredictOptions& options) { the_profiler().begin_job(options); }
Profile end_job() { return the_profiler().end_job(); }

}  // namespace profiler

void begin_predicting(const GpuSpec& gpu) {
  end_predicting();
  predictor = new profiler::Profiler(gpu);
}

void end_predicting() {
  if (!predictor) return;
  checker::present = profiler::the_profiler().had_checker;
  delete static_cast<profiler::Profiler*>(std::exchange(predictor, nullptr));
}

Profile predict(const std::function<void()>& job, const PredictOptions& options) {
  profiler::begin_job(options);
  try {
    job();
  } catch (...) {
    Profile profile = profiler::end_job();
    if (profile.failure.empty()) throw;
    return profile;  // the job has thrown because a kernel failed
  }
  return profiler::end_job();
}

}  // namespace pop_emulator
