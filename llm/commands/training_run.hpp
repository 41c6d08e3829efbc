// The loop around a trainer: progress, validation, checkpoints, and the ways that a run can end.
#pragma once

#include "llm/checkpoint/run_folder.hpp"
#include "llm/commands/costs.hpp"
#include "llm/commands/history.hpp"

namespace pop {

struct RunPlan {
  int64_t last_step = 0;
  int64_t eval_every = 0;      // 0 validates only at the end
  int64_t save_every = 0;      // 0 saves every five minutes
  int64_t profiled_steps = 0;  // at the end
  std::string settings;        // to save with the optimiser's state
};

// All ranks make the same calls. Only one has the folder.
class TrainingRun {
 public:
  TrainingRun(Output& output, Context& context, parallel::ParallelTrainer& trainer,
              const Dataset& dataset, std::optional<RunFolder>& folder, RunPlan plan);

  // Trains until the last step, or a signal such as Ctrl-C, and saves. Returns false in the second
  // case. If the loss stops being finite it throws, and the last checkpoint stays.
  bool train();

  void recall_loss_scale(const JsonField& saved_settings);  // of a run that is resumed

  double validate();  // on the whole validation split

  void show_speed();       // of the steps alone, and their profile if there is one
  void show_loss_scale();  // in fp16

  // A model that overfits was better before. So a run keeps the weights of its best validation too.
  Evaluation offer_best();  // validates the trainer's weights, and keeps them if they are the best

  // These two take the model's weights for the kept ones. The first measures those of a resumed
  // run. The second gives them, if they beat the last loss on the whole validation split.
  struct Best {
    int64_t step;
    double loss;
  };
  void recall_best();
  std::optional<Best> better_than(double last_loss);

  History history;

 private:
  bool stopping();  // whether any rank has been asked to
  bool has_best() const { return trainer_.ranks.any(folder_ && folder_->has_best()); }
  int64_t load_best();  // returns their step
  Evaluation validate_a_part();
  void take_steps();
  std::string progress() const;
  void show_validation();
  void save();
  std::string settings_to_save() const;
  [[noreturn]] void give_up(const std::string& what) const;

  Output& output_;
  Context& context_;
  parallel::ParallelTrainer& trainer_;
  const Dataset& dataset_;
  std::optional<RunFolder>& folder_;
  const RunPlan plan_;
  const int64_t first_step_, tokens_per_step_;
  double started_ = 0, saved_at_ = 0;
  double lowest_loss_ = INFINITY;
  double step_seconds_ = 0;
  double steady_seconds_ = 0;  // without the steps that warm up or are profiled
  int64_t steady_steps_ = 0, skipped_steps_ = 0;
  StepProfile profile_;
};

}  // namespace pop
