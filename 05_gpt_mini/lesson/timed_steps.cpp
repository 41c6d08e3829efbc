#include "05_gpt_mini/lesson/timed_steps.hpp"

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

void TimedSteps::time(Clock& clock, double flops_limit) {
  clock.alone = time_steps(context_, job_.warm_steps, job_.timed_steps, [&] { trainer.step(); });
  clock.used = true;
  clock.work = {0, 3 * model_.flops_per_token(job_.length) * job_.tokens(), flops_limit};
}

}  // namespace pop::gpt_lesson
