// The loop around a trainer: progress, validation, checkpoints, and the ways that a run can end.
#pragma once

#include "03_training_loop/commands/best_weights.hpp"
#include "03_training_loop/commands/costs.hpp"
#include "03_training_loop/commands/history.hpp"

namespace pop {

struct RunPlan {
  int64_t last_step = 0;
  int64_t eval_every = 0;       // 0 validates only at the end
  int64_t save_every = 0;       // 0 saves every five minutes
  int64_t profiled_steps = 0;   // at the end
  RunFolder* folder = nullptr;  // null saves nothing
  Json settings = {};           // to save with the optimiser's state
};

class TrainingRun {
 public:
  TrainingRun(Output& output, Context& context, Trainer& trainer, const Dataset& dataset,
              BestWeights& best, RunPlan plan);

  // Trains until the last step, or a signal such as Ctrl-C, and saves. Returns false in the second
  // case. If the loss stops being finite it throws, and the last checkpoint stays.
  bool train();

  double validate();  // on the whole validation split

  void show_speed();  // of the steps alone, and their profile if there is one

  History history;

 private:
  bool stopping();  // whether any rank has been asked to
  void take_steps();
  std::string progress() const;
  void show_validation();
  void save();
  [[noreturn]] void give_up(const std::string& what) const;

  Output& output_;
  Context& context_;
  Trainer& trainer_;
  const Dataset& dataset_;
  BestWeights& best_;
  const RunPlan plan_;
  const int64_t first_step_, tokens_per_step_;
  double started_ = 0, saved_at_ = 0;
  double step_seconds_ = 0;
  double steady_seconds_ = 0;  // without the steps that warm up or are profiled
  int64_t steady_steps_ = 0;
  StepProfile profile_;
};

}  // namespace pop
