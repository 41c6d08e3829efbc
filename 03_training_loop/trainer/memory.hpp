// All the memory of a training step. One function lays it out, for real or only on paper, so a run
// knows whether it fits before it allocates.
#pragma once

#include "03_training_loop/trainer/batches.hpp"
#include "03_training_loop/trainer/optimizers.hpp"

namespace pop {

struct StepShape {
  int64_t sequences;    // of each step
  int64_t micro_batch;  // of those, how many go through the model at once
  int64_t length;
  const Optimizer* optimizer;

  // A step may be a part of a larger one: some of its batch, and some of the weights to update.
  int64_t first_sequence = 0;
  int64_t first_weight = 0, end_weight = INT64_MAX;
};

// The start of a step's inputs. The ids and the targets follow it, so one copy uploads them all.
struct alignas(256) StepHeader {
  UpdateSettings update;
  int step;
  float counted, total_loss, squared_norm, loss_scale;  // the step's results
};

struct MemoryPlan {  // in bytes
  int64_t parameters = 0, optimizer = 0, activations = 0, logits = 0, scratch = 0;
  int64_t total() const { return parameters + optimizer + activations + logits + scratch; }
};

struct StepMemory {
  Tensor inputs;                           // i32: the header, the ids and the targets
  Tensor step, results;                    // views of the header
  Tensor counted, total_loss, loss_scale;  // views of the results
  Tensor ids, targets, losses;             // [sequences, length]
  Tensor d_features;                       // [micro_batch, length, width]
  ParameterGroup group;
  MemoryPlan plan;
};

StepMemory lay_out_step(const Context& context, Arena& arena, Model& model, const StepShape& shape);

// What goes into StepMemory::inputs. Steps start at 0.
std::vector<int> step_inputs(const Batch& batch, const TrainingConfig& config, int64_t step);

// Both leave the model without memory, so they come before the real layout.
MemoryPlan plan_step(const Context& context, Model& model, const StepShape& shape);

// The largest divisor of shape.sequences, up to shape.micro_batch, with which a step fits in
// `bytes`. Throws an InputError if not even one sequence does.
int64_t fitting_micro_batch(const Context& context, Model& model, StepShape shape, int64_t bytes);

// What a plan may take: the free memory, less a reserve for libraries and scratch space.
int64_t usable_bytes(const Context& context);

}  // namespace pop
