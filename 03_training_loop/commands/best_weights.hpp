// A model that overfits was better before. So a run keeps the weights of its best validation too.
#pragma once

#include <cmath>

#include "03_training_loop/files/run_folder.hpp"
#include "03_training_loop/trainer.hpp"

namespace pop {

// All ranks make the same calls. Only one has the folder.
class BestWeights {
 public:
  struct Found {
    int64_t step;
    double loss;  // on the whole validation split
  };

  // Weights are compared on the same `sequences` sequences of the validation split.
  BestWeights(Context& context, Trainer& trainer, Parameters& parameters,
              const BatchSource& validation, int64_t sequences)
      : context_(context),
        trainer_(trainer),
        parameters_(parameters),
        validation_(validation),
        sequences_(sequences) {}

  // Measures those that a resumed run has kept. It takes the model's weights for that, so the
  // checkpoint's are loaded afterwards.
  void recall(const RunFolder* folder);

  Evaluation offer(RunFolder* folder);  // validates the trainer's weights, and keeps them if best

  // When training is over: the kept weights, if they beat the last ones, whose loss is given.
  // This too takes the model's weights.
  std::optional<Found> better_than(double last_loss, const RunFolder* folder);

 private:
  int64_t load(const RunFolder* folder);  // returns their step

  Context& context_;
  Trainer& trainer_;
  Parameters& parameters_;
  const BatchSource& validation_;
  int64_t sequences_;
  double lowest_ = INFINITY;
};

}  // namespace pop
