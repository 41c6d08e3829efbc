// What the tests of the whole model share.
#pragma once

#include "03_training_loop/trainer/trainer.hpp"
#include "03_training_loop/versions.hpp"
#include "05_gpt_mini/fast/fused_gpt.hpp"
#include "common/support/testing/testing.hpp"

namespace pop::testing {

// Without zeros and ones, so that every parameter matters.
inline void randomise(Gpt& model) {
  uint64_t seed = 0;
  for (const Parameter& p : model.parameters.table()) {
    const bool norm = p.initialiser.scale == 1;
    const float scale = p.shape.rank == 2 ? 1 / std::sqrt(1.0f * model.width()) : 0.25f;
    std::vector<float> values = random_values(++seed, p.shape.count(), Type::bf16, scale);
    for (float& value : values) value += norm;
    copy(p.stored(model.parameters.masters), view(values));
  }
  model.parameters.publish();
}

// The textbook's form on plain kernels, and the fused one on tuned kernels. Unlike make_gpt() it
// never falls back, so a fused model that is wrong fails its tests.
inline std::unique_ptr<Gpt> gpt_for(const Context& context, const GptConfig& config) {
  return context.fast() ? std::make_unique<FusedGpt>(config) : textbook_gpt(config);
}

// A model with room for one batch.
struct Rig {
  Rig(Context& context, const GptConfig& config, int64_t batch, int64_t length)
      : Rig(context, gpt_for(context, config), batch, length) {}

  Rig(Context& context, std::unique_ptr<Gpt> made, int64_t batch, int64_t length)
      : context(context),
        owned(std::move(made)),
        model(*owned),
        arena(context),
        shape{batch, length} {
    model.parameters.allocate(context, arena, true);
    model.allocate(context, arena, {batch, length, true});
  }

  // Returns the mean loss, and adds to the gradients, in fp16 with a loss scale.
  double run(const BatchSource& source, int64_t logit_rows = 0) {
    const Batch batch = read_batch(source, model.config.vocabulary, 0, shape.sizes[0]);
    const Buffer ids = upload(context, batch.ids, shape);
    const Buffer targets = upload(context, batch.targets, shape);
    const Buffer step = upload(context, std::vector<int>{2}, {1});
    const Buffer counted = upload(context, std::vector<float>{batch.counted / loss_scale()}, {1});
    const Buffer losses = poisoned(context, shape);
    const Pass pass{context, ids, true, step};
    features = model.forward(pass);
    const Buffer d_features = poisoned(context, features.shape, features.type);
    if (logit_rows == 0) {
      classifier_loss(context, losses, d_features, features, model.head(), targets, counted);
    } else {
      fast::classifier_loss_by(logit_rows, context, losses.flat(), d_features.matrix(),
                               features.matrix(), model.head(), targets.flat(), counted);
    }
    model.backward(pass, d_features);
    double sum = 0;
    for (const float loss : download(losses)) sum += loss;
    return sum / batch.counted;
  }

  std::vector<float> gradient(const Parameter& p) {
    std::vector<float> values = download(p.stored(model.parameters.gradients));
    for (float& value : values) value /= loss_scale();
    return values;
  }

  float loss_scale() const {
    return context.type() == Type::f16 ? first_loss_scale(shape.count()).scale : 1;
  }

  Context& context;
  const std::unique_ptr<Gpt> owned;
  Gpt& model;
  Arena arena;
  Shape shape;
  Tensor features;
};

inline std::unique_ptr<BatchSource> random_text(int vocabulary, int64_t length) {
  return random_windows(Random(5).integers(40 * length, vocabulary), length, 1);
}

inline std::vector<float> losses_of(Trainer& trainer, int steps) {
  while (trainer.steps() < steps) trainer.step();
  std::vector<float> losses;
  for (const StepRecord& record : trainer.collect()) losses.push_back(record.loss);
  return losses;
}

}  // namespace pop::testing
