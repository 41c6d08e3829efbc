// The outside of an LSTM layer: it checks the arguments, turns the batch into step-by-step order,
// and hands over to a version of the recurrence.
#include "02_lstm_cell/lstm.hpp"

#include "02_lstm_cell/recurrence.hpp"
#include "common/buffer.hpp"

namespace pop {
namespace {

void expect_tensor(const char* name, const Tensor& tensor, const Shape& shape, Type type) {
  expect_shape(name, tensor, shape);
  expect(tensor.type == type, name, " should be in ", type, ", not ", tensor.type);
}

void expect_weights(const LstmWeights& weights, const LstmShape& shape, Type type) {
  expect_tensor("an LSTM's Wx", weights.input, {shape.inputs, 4 * shape.width}, type);
  expect_tensor("an LSTM's Wh", weights.hidden, {shape.width, 4 * shape.width}, type);
  expect_tensor("an LSTM's bias", weights.bias, {4 * shape.width}, type);
}

LstmShape checked_shape(const Tensor& output, const Tensor& input, const LstmWeights& weights,
                        Type type) {
  expect(input.rank() == 3 && input.count() > 0 && output.count() > 0,
         "an LSTM maps [batch, steps, inputs] to [batch, steps, width], with no size of 0; not ",
         input.shape, " to ", output.shape);
  const LstmShape shape{input.size(0), input.size(1), input.size(2), output.size(-1)};
  expect_tensor("an LSTM's input", input, input.shape, type);
  expect_tensor("an LSTM's output", output, {shape.batch, shape.steps, shape.width}, type);
  expect_weights(weights, shape, type);
  return shape;
}

// A state that was left out is read as zeros, and is not written.
void load_state(const LstmState& to, const LstmState& state) {
  if (!state.hidden && !state.cell) {
    zero(to.hidden);
    zero(to.cell);
    return;
  }
  expect_tensor("an LSTM's hidden state", state.hidden, to.hidden.shape, to.hidden.type);
  expect_tensor("an LSTM's cell", state.cell, to.cell.shape, Type::f32);
  copy(to.hidden, state.hidden);
  copy(to.cell, state.cell);
}

void store_state(const LstmState& state, const LstmState& from) {
  if (!state.hidden) return;
  copy(state.hidden, from.hidden);
  copy(state.cell, from.cell);
}

// Lays a trace out from `memory` on, each part at a multiple of 256 bytes. Returns its size.
int64_t lay_out(LstmTrace& trace, const Tensor& memory, const LstmShape& shape, Type type) {
  int64_t bytes = 0;
  const auto part = [&](Shape part_shape, Type part_type) {
    const Tensor tensor(memory.data ? memory.as<char>() + bytes : nullptr, part_shape, part_type,
                        memory.device);
    bytes += (tensor.bytes() + 255) / 256 * 256;
    return tensor;
  };
  trace.sums = part({shape.steps, shape.batch, 4 * shape.width}, Type::f32);
  trace.hidden = part({shape.steps + 1, shape.batch, shape.width}, type);
  trace.cell = part({shape.steps + 1, shape.batch, shape.width}, Type::f32);
  return bytes;
}

}  // namespace

int64_t lstm_saved_bytes(const LstmShape& shape, Type type) {
  LstmTrace trace;
  return lay_out(trace, {}, shape, type);
}

LstmTrace lstm_trace(Tensor saved, const LstmShape& shape, Type type) {
  LstmTrace trace;
  const int64_t bytes = lay_out(trace, saved, shape, type);
  expect(saved.bytes() >= bytes, "this LSTM saves ", bytes, " bytes, and was given ",
         saved.bytes());
  expect(saved.dense() && reinterpret_cast<uintptr_t>(saved.data) % 16 == 0,
         "what an LSTM saves needs dense memory that starts at a multiple of 16 bytes");
  return trace;
}

void lstm(Context& context, Tensor output, Tensor saved, Tensor input, const LstmWeights& weights,
          const LstmState& state, const Recurrence* version) {
  expect_on_device(context, "lstm", output, saved, input, weights, state);
  const Span span(context, "lstm");
  const Type type = context.type();
  const LstmShape shape = checked_shape(output, input, weights, type);
  if (!version) version = recurrence_versions().pick(context, shape).code;
  const Scratch unsaved(context, {saved ? 0 : lstm_saved_bytes(shape, type)}, Type::byte);
  const LstmTrace trace = lstm_trace(saved ? saved : Tensor(unsaved), shape, type);
  const Scratch x(context, {shape.steps, shape.batch, shape.inputs}, type);

  load_state({trace.hidden[0], trace.cell[0]}, state);
  swap_axes(context, x, input);
  version->forward(context, trace, x, weights);
  swap_axes(context, output, trace.hidden.slice(0, 1, shape.steps));
  store_state(state, {trace.hidden[shape.steps], trace.cell[shape.steps]});
}

void lstm_backward(Context& context, Tensor d_input, const LstmWeights& d_weights, Tensor d_output,
                   Tensor saved, Tensor input, const LstmWeights& weights, const LstmState& d_state,
                   const Recurrence* version) {
  expect_on_device(context, "lstm_backward", d_input, d_weights, d_output, saved, input, weights,
                   d_state);
  const Span span(context, "lstm_backward");
  const Type type = context.type();
  const LstmShape shape = checked_shape(d_output, input, weights, type);
  if (!version) version = recurrence_versions().pick(context, shape).code;
  expect_tensor("the gradient of an LSTM's input", d_input, input.shape, type);
  expect_weights(d_weights, shape, Type::f32);
  const LstmTrace trace = lstm_trace(saved, shape, type);
  const Scratch x(context, {shape.steps, shape.batch, shape.inputs}, type);
  const Scratch d_x(context, x.shape, type);
  const Scratch d_h(context, {shape.steps, shape.batch, shape.width}, type);
  const Scratch carried(context, {2, shape.batch, shape.width});
  const LstmGradients d{d_x, d_weights, {carried[0], carried[1]}, d_h};

  load_state(d.state, d_state);
  swap_axes(context, x, input);
  swap_axes(context, d.output, d_output);
  version->backward(context, d, trace, x, weights);
  swap_axes(context, d_input, d.input);
  store_state(d_state, d.state);
}

}  // namespace pop
