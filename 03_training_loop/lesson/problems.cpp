#include "03_training_loop/lesson/problems.hpp"

#include <algorithm>

#include "03_training_loop/trainer/trainer.hpp"
#include "common/random.hpp"

namespace pop::training {

constexpr int64_t sampled = 1 << 16;  // values at each end of a result

// Billions of numbers would take the host minutes to draw, so a long buffer repeats itself.
Buffer random_buffer(const Context& context, int stream, Shape shape, float limit, Type type) {
  const int64_t count = shape.count(), period = std::min<int64_t>(count, 1'000'003);
  const auto values = Random(context.seed()).stream(stream).uniforms(period, -limit, limit);
  Buffer buffer(context, "random values", shape, type);
  const Tensor flat = buffer.flat();
  copy(flat.slice(0, 0, period), upload(context, values, {period}, type));
  for (int64_t done = period; done < count; done *= 2) {
    const int64_t length = std::min(done, count - done);
    copy(flat.slice(0, done, length), flat.slice(0, 0, length));
  }
  context.synchronize();
  return buffer;
}

SoftmaxProblem::SoftmaxProblem(const Context& context, int64_t rows, int64_t vocabulary,
                               int64_t columns, Type type)
    : vocabulary(vocabulary),
      losses(context, "losses", {rows}),
      logits(random_buffer(context, 1, {rows, columns}, 4, type)),
      // Against a count this small the gradient is about as large as the losses, and so an error in
      // either shows when they are compared together.
      counted(upload(context, std::vector<float>{1.0f / vocabulary}, {1})) {
  std::vector<int> wanted = Random(context.seed()).stream(2).integers(rows, vocabulary);
  wanted[rows / 2] = masked;
  targets = upload(context, wanted, {rows});
}

std::vector<float> SoftmaxProblem::result() const {
  std::vector<float> values = samples({logits}, sampled);
  for (const float loss : download(losses)) values.push_back(loss);
  return values;
}

UpdateProblem::UpdateProblem(Context& context, int64_t count, Type type)
    : masters(random_buffer(context, 3, {count}, 0.1f)),
      gradients(random_buffer(context, 4, {count}, 1)),
      means(random_buffer(context, 5, {count}, 0.01f)),
      squares(context, "running squares", {count}),
      squared_norm(context, "a norm", {1}),
      settings(context, "settings", {sizeof(UpdateSettings)}, Type::byte),
      before(samples({masters}, sampled)) {
  zero(squares);
  sum(context, squared_norm, gradients, Terms::squares);
  TrainingConfig config;
  config.lr = 1;
  config.epsilon = 1e-2;
  UpdateSettings step = update_settings(config, 4);
  copy(settings, {&step, settings.shape, Type::byte, Device::cpu});
  if (type == Type::bf16) values = Buffer(context, "a working copy", {count}, type);
  update = {masters,      gradients, values ? values : masters, means, squares, count / 8 * 4,
            squared_norm, settings};
}

std::vector<float> UpdateProblem::result() const {
  std::vector<float> changes = samples({masters}, sampled);
  for (size_t i = 0; i < changes.size(); ++i) changes[i] -= before[i];
  return changes;
}

}  // namespace pop::training
