#include "05_gpt_mini/lesson/timed_steps.hpp"

#include <algorithm>

namespace pop::gpt_lesson {
namespace {

// As at the start of a real run: the learning rate is still low.
TrainingConfig config_of(const StepJob& job) {
  TrainingConfig config;
  config.batch = job.batch;
  config.lr = 6e-4;
  config.warmup_steps = 715;
  config.beta2 = 0.95;
  return config;
}

}  // namespace

StepJob gpt2_job(int64_t batch, int64_t length, int warm_steps, int timed_steps) {
  return {"gpt2", gpt2_124m, batch, length, warm_steps, timed_steps};
}

TimedSteps::TimedSteps(Context& context, const StepJob& job)
    : context_(context),
      job_(job),
      source_(random_windows(Random(context.seed()).integers(1 << 20, job.model.vocabulary),
                             job.length, context.seed())),
      model_(job.model),
      trainer(context, model_, config_of(job), *source_) {}

// A GPU slows down as it grows hot, so the steps follow each other with no pause, as in training.
void TimedSteps::time(Clock& clock, double flops_limit) {
  for (int i = 0; i < job_.warm_steps; ++i) trainer.step();
  std::vector<double> times;
  std::vector<runtime::Event> marks;
  for (int i = 0; i < job_.timed_steps; ++i) {
    const double start = seconds_now();
    if (context_.on_gpu()) marks.push_back(runtime::record_event());
    trainer.step();
    if (context_.on_gpu()) marks.push_back(runtime::record_event());
    times.push_back(1e3 * (seconds_now() - start));
  }
  for (size_t i = 0; i < marks.size(); i += 2) {
    times[i / 2] = runtime::milliseconds_between(marks[i], marks[i + 1]);
  }
  std::sort(times.begin(), times.end());
  const double median = times[times.size() / 2];
  clock.used = true;
  clock.work = {0, 3 * model_.flops_per_token(job_.length) * job_.tokens(), flops_limit};
  clock.alone = {median, (times[3 * times.size() / 4] - times[times.size() / 4]) / median};
}

Context* real_gpu(Lesson& lesson) {
  return lesson.context().on_gpu() && !lesson.emulated() ? lesson.on(Path::gpu_fast) : nullptr;
}

}  // namespace pop::gpt_lesson
