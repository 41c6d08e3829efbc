#include "05_gpt_mini/lesson/problems.hpp"

#include <algorithm>
#include <cmath>

#include "common/bf16.hpp"
#include "common/random.hpp"

namespace pop::gpt_lesson {

// A large tensor repeats its first numbers, after a prime count, so that no two rows are equal.
Tensor RandomTensors::input(Shape shape, Type type, float scale) {
  const Tensor tensor = arena_.allocate("a random input", shape, type);
  const int64_t count = tensor.count(), period = std::min<int64_t>(count, 262'139);
  auto values = Random(context_.seed()).stream(made_++).uniforms(period, -scale, scale);
  for (float& value : values) value = from_bf16(to_bf16(value));
  const Buffer first = upload(context_, values, {period}, type);
  for (int64_t done = 0; done < count; done += period) {
    const int64_t length = std::min(period, count - done);
    copy(tensor.flat().slice(0, done, length), first.slice(0, 0, length));
  }
  return tensor;
}

Tensor RandomTensors::output(Shape shape, Type type) {
  const Tensor tensor = arena_.allocate("a result", shape, type);
  poison(tensor);
  return tensor;
}

Tensor RandomTensors::sums(Shape shape) {
  const Tensor tensor = arena_.allocate("a gradient", shape);
  zero(tensor);
  return tensor;
}

NormProblem::NormProblem(Context& context, Shape shape, float dropout_rate)
    : RandomTensors(context), dropout{dropout_rate, context.seed()} {
  const Type type = context.type();
  const Shape row{shape.sizes[2]};
  stream = input(shape, type);
  branch = input(shape, type);
  d_normed = input(shape, type);
  d_stream = input(shape, type);
  d_branch = dropout.active() ? output(shape, type) : d_stream;
  weights = {input(row, Type::f32), input(row, Type::f32), input(row, Type::f32)};
  d_weights = {sums(row), sums(row), sums(row)};
  out = {output(shape, type), output(shape, type),
         output({shape.sizes[0], shape.sizes[1], 2}, Type::f32)};
}

void NormProblem::forward(DropoutAddLayerNorm* code) {
  code(context_, out, stream, branch, weights, dropout);
}

void NormProblem::backward(DropoutAddLayerNormBackward* code) {
  code(context_, d_stream, d_branch, d_weights, d_normed, out, weights, dropout);
}

MlpProblem::MlpProblem(Context& context, int64_t rows, int64_t width) : RandomTensors(context) {
  const Type type = context.type();
  const int64_t inner = 4 * width;
  const float scale = 3 / std::sqrt(static_cast<float>(width));
  in = input({rows, width}, type);
  d_out = input({rows, width}, type);
  out = output({rows, width}, type);
  d_in = output({rows, width}, type);
  weights = {input({width, inner}, type, scale), input({inner}, type),
             input({inner, width}, type, scale / 2)};
  d_weights = {sums({width, inner}), sums({inner}), sums({inner, width})};
  saved = {output({rows, inner}, type), output({rows, inner}, type)};
}

}  // namespace pop::gpt_lesson
