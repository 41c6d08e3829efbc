#include "03_training_loop/trainer/memory.hpp"

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "03_training_loop/versions.hpp"

namespace pop {
namespace {

// A view of `count` words of the header, from a byte offset.
Tensor field(Tensor inputs, size_t offset, int64_t count, Type type) {
  Tensor words = inputs.slice(0, offset / sizeof(int), count);
  words.type = type;
  return words;
}

void lay_out_inputs(Arena& arena, StepMemory& memory, const Shape& batch) {
  constexpr int64_t header = sizeof(StepHeader) / sizeof(int);
  const int64_t tokens = batch.count();
  const Tensor inputs = memory.inputs = arena.allocate("a batch", {header + 2 * tokens}, Type::i32);
  memory.ids = inputs.slice(0, header, tokens).reshaped(batch);
  memory.targets = inputs.slice(0, header + tokens, tokens).reshaped(batch);
  memory.step = field(inputs, offsetof(StepHeader, step), 1, Type::i32);
  memory.results = field(inputs, offsetof(StepHeader, counted), 4, Type::f32);
  memory.counted = memory.results[0];
  memory.total_loss = memory.results[1];
  memory.group.squared_norm = memory.results[2];
  memory.loss_scale = memory.results[3];
  memory.group.settings = field(inputs, offsetof(StepHeader, update),
                                sizeof(UpdateSettings) / sizeof(float), Type::f32);
}

}  // namespace

StepMemory lay_out_step(const Context& context, Arena& arena, Model& model,
                        const StepShape& shape) {
  StepMemory memory;
  int64_t before = arena.bytes();
  const auto taken = [&] {
    const int64_t since = arena.bytes() - before;
    before += since;
    return since;
  };

  Parameters& parameters = model.parameters;
  parameters.allocate(context, arena, true);
  memory.plan.parameters = taken();

  memory.group =
      make_group(arena, parameters, *shape.optimizer, shape.first_weight, shape.end_weight);
  memory.plan.optimizer = taken();

  model.allocate(context, arena, {shape.micro_batch, shape.length, true});
  lay_out_inputs(arena, memory, {shape.sequences, shape.length});
  memory.losses = arena.allocate("the losses", {shape.sequences, shape.length});
  memory.d_features = arena.allocate(
      "the features' gradient", {shape.micro_batch, shape.length, model.width()}, context.type());
  memory.plan.activations = taken();

  memory.plan.logits = fast::logits_bytes(context, shape.micro_batch * shape.length, model.head());

  // Operations borrow in turn, so the model's reuse the logits' space.
  memory.plan.scratch = std::max<int64_t>(model.scratch_bytes(context) - memory.plan.logits, 0);
  memory.plan.scratch += fast::workspace_bytes(context);
  const auto& of_optimizer = shape.optimizer->scratch_bytes;
  if (of_optimizer) memory.plan.scratch += of_optimizer(context, memory.group);
  return memory;
}

std::vector<int> step_inputs(const Batch& batch, const TrainingConfig& config, int64_t step) {
  const StepHeader header = {update_settings(config, step),
                             static_cast<int>(step),
                             static_cast<float>(batch.counted),
                             0,
                             0,
                             0};
  std::vector<int> inputs(sizeof header / sizeof(int));
  std::memcpy(inputs.data(), &header, sizeof header);
  inputs.insert(inputs.end(), batch.ids.begin(), batch.ids.end());
  inputs.insert(inputs.end(), batch.targets.begin(), batch.targets.end());
  return inputs;
}

MemoryPlan plan_step(const Context& context, Model& model, const StepShape& shape) {
  Arena on_paper;
  return lay_out_step(context, on_paper, model, shape).plan;
}

int64_t fitting_micro_batch(const Context& context, Model& model, StepShape shape, int64_t bytes) {
  MemoryPlan plan;
  for (shape.micro_batch = std::min(shape.micro_batch, shape.sequences); shape.micro_batch > 0;
       --shape.micro_batch) {
    if (shape.sequences % shape.micro_batch != 0) continue;
    plan = plan_step(context, model, shape);
    if (plan.total() <= bytes) return shape.micro_batch;
  }
  const int64_t fixed = plan.parameters + plan.optimizer;
  const int64_t whole_batch = 12 * shape.sequences * shape.length;  // its ids, targets and losses
  const char* advice = fixed >= bytes ? "fewer --layers, a smaller --width or --optimizer sgd"
                       : 2 * whole_batch > plan.total() - fixed
                           ? "a smaller --batch"
                           : "a shorter --context, or with a GPT --recompute full";
  throw InputError("training needs ", in_bytes(plan.total()), " even for one sequence at a time (",
                   in_bytes(fixed), " for the weights and the optimiser), and ", in_bytes(bytes),
                   " are free: try ", advice);
}

int64_t usable_bytes(const Context& context) {
  const int64_t free = context.free_bytes();
  return free - std::min(free / 12 + (int64_t{256} << 20), free / 2);
}

}  // namespace pop
