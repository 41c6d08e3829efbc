#include "02_lstm_cell/layer/lstm_layer.hpp"

#include <algorithm>
#include <cmath>

#include "common/bf16.hpp"
#include "common/random.hpp"

namespace pop {
namespace {

Shape weights_shape(const LstmShape& shape) {
  return {shape.inputs + shape.width + 1, 4 * shape.width};
}

std::vector<float> uniforms(const Random& random, const Shape& shape, float limit) {
  std::vector<float> values = random.uniforms(shape.count(), -limit, limit);
  for (float& value : values) value = from_bf16(to_bf16(value));
  return values;
}

}  // namespace

LstmValues random_lstm_values(const LstmShape& shape, uint64_t seed) {
  const Random random(seed);
  const float limit = 1 / std::sqrt(static_cast<float>(shape.width));
  return {shape, uniforms(random.stream("weights"), weights_shape(shape), limit),
          uniforms(random.stream("input"), {shape.batch, shape.steps, shape.inputs}, 1),
          uniforms(random.stream("d_output"), {shape.batch, shape.steps, shape.width}, 1)};
}

void set_forget_bias(LstmValues& values, float bias) {
  const int64_t width = values.shape.width;
  std::fill_n(values.weights.end() - 3 * width, width, bias);  // the second quarter of b
}

LstmLayer::LstmLayer(Context& context, const LstmValues& values, const Recurrence* version)
    : context(context), shape(values.shape), version(version) {
  const Type type = context.type();
  weights = upload(context, values.weights, weights_shape(shape), type);
  input = upload(context, values.input, {shape.batch, shape.steps, shape.inputs}, type);
  d_output = upload(context, values.d_output, {shape.batch, shape.steps, shape.width}, type);
  saved = Buffer(context, "what the LSTM saves", {lstm_saved_bytes(shape, type)}, Type::byte);
  output = Buffer(context, "the LSTM's output", d_output.shape, type);
  d_input = Buffer(context, "the gradient of the LSTM's input", input.shape, type);
  d_weights = Buffer(context, "the gradient of the LSTM's weights", weights.shape);
  poison(saved);
  poison(output);
  poison(d_input);
  zero(d_weights);
}

void LstmLayer::forward(const LstmState& state) {
  lstm(context, output, saved, input, split(weights), state, version);
}

void LstmLayer::backward(const LstmState& d_state) {
  lstm_backward(context, d_input, split(d_weights), d_output, saved, input, split(weights), d_state,
                version);
}

LstmWeights LstmLayer::split(Tensor all) const {
  return {all.slice(0, 0, shape.inputs), all.slice(0, shape.inputs, shape.width),
          all[shape.inputs + shape.width]};
}

// [region work]
// A weight meets each step of each sequence in one multiply-add on the way forward, and in two on
// the way back. What is saved is written once and read once.
Work LstmLayer::work() const {
  const double bytes = 2.0 * (input.bytes() + output.bytes() + saved.bytes() + d_weights.bytes());
  return {bytes, 6.0 * shape.batch * shape.steps * (shape.inputs + shape.width) * 4 * shape.width};
}
// [endregion]

}  // namespace pop
