// The body of the training loop, for any model:
//
//   Trainer trainer(context, model, config, *source);
//   while (trainer.steps() < config.steps) trainer.step();
#pragma once

#include "03_training_loop/fast/loss_scaling.hpp"
#include "03_training_loop/fast/step_runner.hpp"
#include "03_training_loop/trainer/evaluate.hpp"
#include "03_training_loop/trainer/memory.hpp"

namespace pop {

struct StepRecord {
  int64_t step;         // counted from 1
  float loss;           // the mean over its batch, before its update
  float gradient_norm;  // before clipping
  float lr;
  float loss_scale;  // in fp16; otherwise 0

  // Then the step was skipped, and the next one tries a lower scale.
  bool overflowed() const { return loss_scale > smallest_loss_scale && !is_finite(gradient_norm); }
};

struct TrainerOptions {
  int64_t micro_batch = 0;               // the most sequences in one pass; 0 allows the whole batch
  bool initialise = true;                // false if the caller is going to load the weights
  int64_t first_step = 0;                // of a run that is resumed
  int64_t memory_limit = 0;              // in bytes; 0 allows what is free
  MakeStepRunner* runner = nullptr;      // null takes the best that the context allows
  const Optimizer* optimizer = nullptr;  // null takes the one that the config names
};

// The step, split into micro-batches as far as it takes to fit in `bytes`.
StepShape fitted(const Context& context, Model& model, StepShape shape,
                 const TrainerOptions& options, int64_t bytes);

class Trainer {
 public:
  // Gives the model its memory, which lasts as long as the trainer.
  Trainer(Context& context, Model& model, const TrainingConfig& config, const BatchSource& source,
          const TrainerOptions& options = {});
  Trainer(const Trainer&) = delete;
  virtual ~Trainer() = default;

  void step();  // queues one optimiser step; on the fast path, without waiting for the GPU
  int64_t steps() const { return steps_; }

  // Waits for the steps since the last call, and tells how each went. A step whose gradient is not
  // finite changes nothing.
  std::vector<StepRecord> collect();

  // On a source with sequences of the same length as those it trains on.
  virtual Evaluation evaluate(const BatchSource& source, const EvaluationOptions& options = {});

  const Model& model() const { return model_; }
  const TrainingConfig& config() const { return config_; }
  const StepShape& shape() const { return shape_; }
  const StepMemory& memory() const { return memory_; }
  const LossScaler& scaler() const { return scaler_; }

 protected:
  Trainer(Context& context, Model& model, const TrainingConfig& config, const BatchSource& source,
          const TrainerOptions& options, const StepShape& shape);
  virtual void work();
  void add_gradients(int64_t first);

  Context& context_;
  Model& model_;

 private:
  void scaled_work();

  const TrainingConfig config_;
  const BatchSource& source_;
  int64_t steps_;
  const StepShape shape_;
  Arena arena_;
  StepMemory memory_;
  LossScaler scaler_;
  std::unique_ptr<StepRunner> runner_;
};

}  // namespace pop
