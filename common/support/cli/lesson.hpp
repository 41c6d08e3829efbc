// What every lesson does: run one job in all the ways that this machine has, check each result
// against the reference, and time them.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "common/support/cli/run.hpp"
#include "common/support/cli/scoreboard.hpp"
#include "common/support/emulation.hpp"
#include "common/timing.hpp"
#include "common/versions.hpp"

namespace pop {

// What a check compares: the first and last values of each tensor, or all if there are few.
std::vector<float> samples(std::initializer_list<Tensor> tensors, int64_t each_end = 1 << 14);

// Handed to a job that is to be timed. The job sets up its tensors and then calls `time` once.
class Clock {
 public:
  explicit Clock(Context& context) : context_(context) {}

  // Runs `job` many times; in the emulator once, to count its accesses or to predict its time. On
  // a GPU it is timed again with `inputs` copied from the host beforehand, and `outputs` back
  // after.
  void time(const Work& work, const std::function<void()>& job,
            const std::vector<Tensor>& inputs = {}, const std::vector<Tensor>& outputs = {});

  bool used = false;
  Work work;
  Timing alone, with_copies;
  std::vector<KernelCounts> counts;
  std::string bound;  // of a predicted time

 private:
  Context& context_;
};

class Lesson : public Run {
 public:
  // `gpu` holds the settings of the fast GPU path, or is null if kernels cannot run at all.
  Lesson(std::string title, OutputSettings output, const Settings& settings, const Settings* gpu);

  // Besides context(), which is where the lesson's model learns, there is one for each path.
  // on(path) is null if this machine lacks it. With no GPU, both GPU paths are the emulator's.
  Context* on(Path path) { return contexts_[static_cast<int>(path)].get(); }
  Context& reference() { return *on(Path::cpu_plain); }
  Context* gpu() { return on(Path::gpu_plain); }
  bool emulated() { return gpu() && gpu()->emulated(); }  // then keep the kernels' sizes small
  bool predicting() { return context().predicted(); }     // this is the sibling of forecast.hpp
  bool kernels_only() { return context().emulated() || predicting(); }  // leave the learning out
  Context* tuned_gpu();  // the fast GPU path, if this program has all of its kernels

  // Refuses the flags of the learning, if that is left out.
  void refuse_if_kernels_only(const std::vector<std::string>& flags) {
    if (context().emulated())
      refuse(flags, "with --device emulated, which checks only the kernels");
  }

  // Refuses an --n that the host's memory cannot hold, at `bytes_each` for every one of them.
  void expect_room(int64_t n, int64_t bytes_each);

  // Runs the job on every path, and holds each result against the reference's. `terms` is the
  // length of the longest sum in it. The job's tensors should have the type context.type().
  void check(const std::string& name, int64_t terms,
             const std::function<std::vector<float>(Context&)>& job);

  // Any other check: it passes if `error` is at most `tolerance`.
  void check_error(const std::string& name, double error, double tolerance);

  // Runs the job on every path and prints the table of times. In the emulator, where the job
  // should take a small size, it is counted, and the GPU's times are predicted.
  void time(const std::string& name, const std::function<void(Context&, Clock&)>& job);

  // The same for any list of contestants, such as block sizes. Speed-ups are over the first.
  // Returns a clock for each, unused if it was left out.
  struct Contestant {
    std::string name;
    Context* context;  // null leaves it out
    std::function<void(Context&, Clock&)> job;
  };
  std::vector<Clock> contest(const std::string& name, const std::vector<Contestant>& contestants);

  // The predicted and recorded times of the jobs that no contest has shown yet.
  Forecast& forecast();
  void set_forecast(Forecast forecast) { forecast_ = std::move(forecast); }
  void record_forecast(const ForecastJob& job) { scoreboard_.record(job); }

  // The last lines: where to read on, and the next command.
  void next(const std::string& chapter, const std::string& command);

  void finish();

  bool counted() const { return scoreboard_.counted(); }  // whether it showed the emulator's counts
  bool counts_by_line = false;                            // rather than by kernel

 private:
  bool record_check(const std::string& name, double error, double tolerance);
  void say_check(bool passed, const std::string& text);

  void show_forecasts(const std::vector<ForecastJob>& jobs);
  void conclude_forecast();

  std::unique_ptr<Context> contexts_[4];
  int checks_ = 0;
  Forecast forecast_;
  bool forecast_concluded_ = false;
  Scoreboard scoreboard_{*this, forecast_};
};

}  // namespace pop
