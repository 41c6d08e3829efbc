// How a run has gone so far, for its log, its summary and its picture.
#pragma once

#include "03_training_loop/trainer/trainer.hpp"
#include "common/support/pictures/losses.hpp"
#include "llm/data/dataset.hpp"

namespace pop {

class History {
 public:
  // From now on everything also goes to a file of JSON Lines. A run that is resumed at `step` takes
  // over the file's lines up to there, and drops those of steps that it is going to do again.
  void log_to(const std::string& path, int64_t step);

  void add(const std::vector<StepRecord>& records, int64_t tokens_per_step, double seconds);
  void add(int64_t step, const Evaluation& validation);

  // The mean over the last tenth of the steps, 100 at most, since single batches are noisy.
  double train_loss() const;

  Figure figure(const Dataset& dataset) const;

 private:
  void log(const std::string& lines) const;

  std::string path_;
  Series training_, validation_;
};

void show_bounds(Output& output, const Dataset& dataset);  // its baseline and floor, if it has any

std::string in_time(double seconds);  // "8.4 s", "3 min 20 s", "2 h 05 min"

// "step 40/200  loss 2.31  8.4 s left", from how long the steps since `first_step` took.
std::string progress_line(int64_t first_step, int64_t step, int64_t last_step, double loss,
                          double seconds);

}  // namespace pop
