#include "03_training_loop/trainer/trainer.hpp"

#include <algorithm>

#include "03_training_loop/versions.hpp"
#include "common/support/allocated.hpp"

namespace pop {

// [region work]
// All that the device does in one step. It allocates nothing and reads nothing back.
void Trainer::work() {
  const StepMemory& m = memory_;
  // Gradients add up, so a batch that does not fit in memory can go through in parts.
  for (int64_t first = 0; first < shape_.sequences; first += shape_.micro_batch) {
    add_gradients(first);
  }
  sum(context_, m.total_loss, m.losses, Terms::values);
  scaler_.unscale(context_, m.group.gradients);  // only in fp16, which chapter 05 explains
  sum(context_, m.group.squared_norm, m.group.gradients, Terms::squares);
  shape_.optimizer->update(context_, m.group);
}

void Trainer::add_gradients(int64_t first) {
  const StepMemory& m = memory_;
  const auto part = [&](Tensor batch) { return batch.slice(0, first, shape_.micro_batch); };
  const Pass pass{context_, part(m.ids), /*training=*/true, m.step, shape_.first_sequence + first};
  const Tensor features = model_.forward(pass);
  classifier_loss(context_, part(m.losses), m.d_features, features, model_.head(), part(m.targets),
                  m.counted);
  model_.backward(pass, m.d_features);
}
// [endregion]

// [region scaled]
void Trainer::scaled_work() {
  scaler_.scale(context_, memory_.counted, memory_.loss_scale);
  work();
  scaler_.update(context_, memory_.group.squared_norm);
}
// [endregion]

// All that the host does: it reads the batch, and works out this step's settings.
void Trainer::step() {
  const int64_t first = steps_ * config_.batch + shape_.first_sequence;
  const Batch batch = read_batch(source_, model_.head().vocabulary, first, shape_.sequences);
  runner_->submit(step_inputs(batch, config_, steps_));
  ++steps_;
}

std::vector<StepRecord> Trainer::collect() {
  const std::vector<float> results = runner_->collect();
  const int64_t per_step = memory_.results.count(), count = results.size() / per_step;
  std::vector<StepRecord> records;
  for (int64_t i = 0; i < count; ++i) {
    const float* result = &results[i * per_step];
    const float total_loss = result[1], squared_norm = result[2], loss_scale = result[3];
    const float counted = result[0] * std::max(loss_scale, 1.0f);  // the scaler has divided it
    const int64_t step = steps_ - count + i;
    records.push_back({step + 1, total_loss / std::max(counted, 1.0f), std::sqrt(squared_norm),
                       static_cast<float>(learning_rate(config_, step)), loss_scale});
  }
  return records;
}

Evaluation Trainer::evaluate(const BatchSource& source, const EvaluationOptions& options) {
  expect(source.length() == shape_.length, "the trainer has room for sequences of ", shape_.length,
         ", not ", source.length());
  return pop::evaluate(context_, model_, shape_.micro_batch, source, options);
}

StepShape fitted(const Context& context, Model& model, StepShape shape,
                 const TrainerOptions& options, int64_t bytes) {
  if (options.micro_batch > 0) shape.micro_batch = options.micro_batch;
  if (options.memory_limit > 0) bytes = std::min(bytes, options.memory_limit);
  shape.micro_batch = fitting_micro_batch(context, model, shape, bytes);
  return shape;
}

Trainer::Trainer(Context& context, Model& model, const TrainingConfig& config,
                 const BatchSource& source, const TrainerOptions& options)
    : Trainer(context, model, config, source, options,
              fitted(context, model,
                     {config.batch, config.batch, source.length(),
                      options.optimizer ? options.optimizer : &optimizer_named(config.optimizer)},
                     options, usable_bytes(context))) {}

Trainer::Trainer(Context& context, Model& model, const TrainingConfig& config,
                 const BatchSource& source, const TrainerOptions& options, const StepShape& shape)
    : context_(context),
      model_(model),
      config_(config),
      source_(source),
      steps_(options.first_step),
      shape_(shape),
      arena_(context) {
  fast::hold_optimizer_to_plain(context, *shape.optimizer);
  memory_ = lay_out_step(context, arena_, model, shape);
  if (options.initialise) model.parameters.initialise(context.seed());
  if (context.type() == Type::f16) {
    scaler_ = LossScaler(arena_, first_loss_scale(config.batch * shape.length));
  }

  // The first step borrows memory to time cuBLASLt's kernels, but little more than was planned.
  const int64_t planned = memory_.plan.total();
  const int64_t most = gpu_bytes_allocated() - arena_.bytes() + planned + planned / 12;
  context.memory_limit = options.memory_limit > 0 ? std::min(options.memory_limit, most) : most;

  const Step step = {memory_.inputs, memory_.results, [this] { scaled_work(); },
                     shape.sequences == config.batch};
  const auto make =
      options.runner ? options.runner : step_runner_versions().pick(context, step).code;
  runner_ = make(context, step);
}

}  // namespace pop
