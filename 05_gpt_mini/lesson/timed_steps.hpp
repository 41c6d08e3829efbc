// Whole training steps on random ids, timed as tools/peers times PyTorch's: batch, forward,
// backward, clip, AdamW.
#pragma once

#include "03_training_loop/trainer/trainer.hpp"
#include "05_gpt_mini/fast/fused_gpt.hpp"
#include "05_gpt_mini/lesson/parts.hpp"
#include "common/support/cli/steps.hpp"

namespace pop::gpt_lesson {

struct StepJob {
  std::string preset;
  GptConfig model;
  int64_t batch, length;
  int warm_steps, timed_steps;

  int64_t tokens() const { return batch * length; }
  std::string shape() const { return concat("batch ", batch, " × ", with_commas(length)); }
};

constexpr GptConfig gpt2_124m{50257, 1024, 12, 12, 768, 3072};
StepJob gpt2_job(int64_t batch, int64_t length, int warm_steps, int timed_steps);

class TimedSteps {
 public:
  TimedSteps(Context& context, const StepJob& job);

  void time(Clock& clock, double flops_limit);
  double last_loss() { return trainer.collect().back().loss; }

 private:
  Context& context_;
  const StepJob job_;
  const std::unique_ptr<BatchSource> source_;
  FusedGpt model_;

 public:
  Trainer trainer;
};

}  // namespace pop::gpt_lesson
