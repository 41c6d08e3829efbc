// A new model's first pass, forward and backward, on random tokens. Lessons check its gradients.
#pragma once

#include "03_training_loop/loss.hpp"
#include "05_gpt_mini/transformer/transformer.hpp"
#include "common/buffer.hpp"
#include "common/random.hpp"

namespace pop {

// The model's memory comes from `arena`. Returns the ids that it read: two full windows.
inline Buffer one_step(Context& context, Arena& arena, Transformer& model, Random random) {
  const int batch = 2, length = model.window(), tokens = batch * length;
  model.parameters.allocate(context, arena, true);
  model.parameters.initialise(context.seed());
  model.allocate(context, arena, {batch, length, true});

  const int vocabulary = model.head().vocabulary;
  Buffer ids = upload(context, random.integers(tokens, vocabulary), {batch, length});
  const Buffer targets = upload(context, random.stream(1).integers(tokens, vocabulary), {tokens});
  const Buffer step = upload(context, std::vector<int>{0}, {1});
  const Buffer counted = upload(context, std::vector<float>{1.0f * tokens}, {1});
  const Buffer losses(context, "losses", {tokens});
  const Buffer d_features(context, "d_features", {batch, length, model.width()}, context.type());

  const Pass pass{context, ids, true, step};
  classifier_loss(context, losses, d_features, model.forward(pass), model.head(), targets, counted);
  model.backward(pass, d_features);
  return ids;
}

}  // namespace pop
