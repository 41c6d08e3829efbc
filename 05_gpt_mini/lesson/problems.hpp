// Random inputs for this stage's operations, with room for their results.
#pragma once

#include <cmath>

#include "05_gpt_mini/fast/versions.hpp"
#include "common/buffer.hpp"
#include "common/compare.hpp"
#include "common/support/cli/lesson.hpp"

namespace pop::gpt_lesson {

// Hands out tensors. The same calls give the same numbers on every device, and in every type.
class RandomTensors {
 public:
  explicit RandomTensors(Context& context) : context_(context), arena_(context) {}

 protected:
  Tensor input(Shape shape, Type type, float scale = 1);
  Tensor output(Shape shape, Type type);
  Tensor sums(Shape shape);  // f32 zeros

  Context& context_;

 private:
  Arena arena_;
  int made_ = 0;
};

// tolerance() is for one operation, and in bf16 allows for about nine roundings: each has a typical
// error of 0.0017, n of them add up to √n times that, and the worst of many results is six times
// the typical. A whole pass has more. The residual stream is rounded twice in each block, and the
// branches that add up to it, with the head, have a dozen on the way from their inputs and weights.
inline double tolerance_of_a_pass(Type type, const GptConfig& config) {
  const double of_one_operation = tolerance(type, config.layers * config.inner);
  return of_one_operation * (is_16_bit(type) ? std::sqrt((2.0 * config.layers + 12) / 9) : 1);
}

class NormProblem : RandomTensors {
 public:
  NormProblem(Context& context, Shape shape, float dropout_rate);

  void forward(DropoutAddLayerNorm* code = dropout_add_layer_norm);
  void backward(DropoutAddLayerNormBackward* code = dropout_add_layer_norm_backward);
  Work forward_work() const { return {4.0 * stream.bytes(), 8.0 * stream.count()}; }
  Work backward_work() const {
    return {(dropout.active() ? 5.0 : 4.0) * stream.bytes(), 15.0 * stream.count()};
  }

  Dropout dropout;
  Tensor stream, branch, d_normed, d_stream, d_branch;
  NormWeights weights, d_weights;
  Normed out;
};

class MlpProblem : RandomTensors {
 public:
  MlpProblem(Context& context, int64_t rows, int64_t width);

  void forward(Mlp* code = mlp) { code(context_, out, saved, in, weights); }
  void backward(MlpBackward* code = mlp_backward) {
    code(context_, d_in, d_weights, d_out, saved, in, weights);
  }
  double forward_flops() const { return 4.0 * in.count() * weights.up.size(1); }
  double forward_bytes() const {
    return 2.0 * (in.bytes() + weights.up.bytes() + saved.hidden.bytes());
  }

  Tensor in, out, d_in, d_out;
  MlpWeights weights, d_weights;
  MlpSaved saved;
};

}  // namespace pop::gpt_lesson
