// What this stage's tests share: inputs for an operation, and a model that is ready to run.
#pragma once

#include "06_llama/llama.hpp"
#include "common/support/testing/testing.hpp"

namespace pop::testing {

using Results = std::vector<std::vector<float>>;

// Makes the same numbers on every context: ones that the version under test can hold.
struct Inputs {
  Context& context;
  Type rounded_to;

  Buffer operator()(uint64_t seed, Shape shape, float scale = 1) const {
    const std::vector<float> values = random_values(seed, shape.count(), rounded_to, scale);
    return upload(context, values, shape, context.type());
  }
};

inline Buffer floats(const Context& context, uint64_t seed, int64_t count) {
  return upload(context, random_values(seed, count), {count});
}

// As in stage 05: rounding to 16 bits happens dozens of times on the way through and back.
inline double model_tolerance(Type type) {
  return tolerance(type, 4096) * (is_16_bit(type) ? 4 : 1);
}

// A model with room for one batch, and with weights of which none is 0 or 1.
struct Rig {
  Rig(Context& context, std::unique_ptr<Transformer> made, Shape shape, bool training = true)
      : context(context), model(std::move(made)), arena(context), shape(shape) {
    model->parameters.allocate(context, arena, training);
    model->allocate(context, arena, {shape.sizes[0], shape.sizes[1], training});
    for (const Parameter& p : model->parameters.table()) {
      std::vector<float> values = random_values(p.offset, p.shape.count(), Type::bf16, 0.3f);
      for (float& value : values) value += ends_with(p.name, "norm.weight") ? 1 : 0;
      copy(p.stored(model->parameters.masters), view(values));
    }
    model->parameters.publish();
  }

  // Returns the losses, and adds the gradient of their sum.
  std::vector<float> run() {
    const Buffer on_device = upload(context, ids, shape),
                 step = upload(context, std::vector{2}, {1});
    const Buffer losses = poisoned(context, shape), one = upload(context, std::vector{1.0f}, {1});
    const Pass pass{context, on_device, true, step};
    const Tensor features = model->forward(pass);
    const Buffer d_features = poisoned(context, features.shape, features.type);
    classifier_loss(context, losses, d_features, features, model->head(),
                    upload(context, targets, shape), one);
    model->backward(pass, d_features);
    return download(losses);
  }

  std::vector<float> gradient(const Parameter& p) const {
    return download(p.stored(model->parameters.gradients));
  }

  Context& context;
  const std::unique_ptr<Transformer> model;
  Arena arena;
  Shape shape;
  std::vector<int> ids = Random(1).integers(shape.count(), model->head().vocabulary);
  std::vector<int> targets = Random(2).integers(shape.count(), model->head().vocabulary);
};

}  // namespace pop::testing
