#include "03_training_loop/commands/best_weights.hpp"

namespace pop {

// The other ranks add zeros, and so get the weights without reading the folder.
int64_t BestWeights::load(const RunFolder* folder) {
  int64_t step = INT64_MAX;
  zero(parameters_.masters);
  if (folder) {
    const Checkpoint best(folder->best_path());
    best.load_weights(context_, parameters_, nullptr);
    step = best.step_of_weights();
  }
  trainer_.exchange().sum(context_, parameters_.masters);
  parameters_.publish(context_);
  return trainer_.exchange().least(step);
}

void BestWeights::recall(const RunFolder* folder) {
  if (!trainer_.exchange().any(folder && folder->has_best())) return;
  load(folder);
  lowest_ = trainer_.evaluate(validation_, {sequences_}).loss;
}

Evaluation BestWeights::offer(RunFolder* folder) {
  Evaluation now = trainer_.evaluate(validation_, {sequences_});
  if (now.loss < lowest_) {
    lowest_ = now.loss;
    if (folder) folder->save_best(trainer_.steps(), parameters_);
  }
  return now;
}

std::optional<BestWeights::Found> BestWeights::better_than(double last_loss,
                                                           const RunFolder* folder) {
  if (!trainer_.exchange().any(folder && folder->has_best())) return {};
  if (trainer_.evaluate(validation_, {sequences_}).loss <= lowest_) return {};
  const int64_t step = load(folder);
  const double loss = trainer_.evaluate(validation_).loss;
  return loss < last_loss ? std::optional(Found{step, loss}) : std::nullopt;
}

}  // namespace pop
