// Random inputs for checking and timing this stage's operations.
#pragma once

#include "03_training_loop/optimizer.hpp"
#include "common/buffer.hpp"
#include "common/support/cli/lesson.hpp"

namespace pop::training {

Buffer random_buffer(const Context& context, int stream, Shape shape, float limit,
                     Type type = Type::f32);

struct SoftmaxProblem {
  SoftmaxProblem(const Context& context, int64_t rows, int64_t vocabulary, int64_t columns,
                 Type type);
  std::vector<float> result() const;  // some of the losses, and of the gradient

  // Each logit is read and written; in between come a subtraction, an exponential, an addition and
  // a multiplication.
  Work work() const { return {2.0 * logits.bytes(), 4.0 * logits.count()}; }

  int64_t vocabulary;
  Buffer losses, logits, targets, counted;
};

struct UpdateProblem {
  UpdateProblem(Context& context, int64_t count, Type type);
  std::vector<float> result() const;  // some of the weights' changes

  // Four arrays are read and written, and a bf16 copy is written.
  Work work() const {
    return {(update.values.type == Type::bf16 ? 34.0 : 32.0) * masters.count(),
            16.0 * masters.count()};
  }

  Buffer masters, gradients, values, means, squares, squared_norm, settings;
  std::vector<float> before;
  Update update;
};

}  // namespace pop::training
