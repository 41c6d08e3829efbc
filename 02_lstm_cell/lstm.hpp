// One LSTM layer over whole sequences. It carries two vectors from step to step: the hidden state
// h, which is also its output, and the cell c, its memory. With x the input of a step:
//
//   [i f g o] = x Wx + h Wh + b        four blocks of `width` numbers, in PyTorch's order
//   c = σ(f) c + σ(i) tanh(g)          forget some of the old, let in some of the new
//   h = σ(o) tanh(c)                   show some of it
//
// Sequences are laid out as [batch, steps, features], like the token ids that they come from.
#pragma once

#include "common/versions.hpp"

namespace pop {

// Weights, inputs, outputs and the gradients of the last two have the type context.type().
// Gradients of weights are f32.
struct LstmWeights {
  Tensor input;   // Wx [inputs, 4 * width]
  Tensor hidden;  // Wh [width, 4 * width]
  Tensor bias;    // b  [4 * width]
};

struct LstmState {
  Tensor hidden;  // [batch, width], of context.type() like the output
  Tensor cell;    // [batch, width], always f32: it adds up small changes over many steps
};

inline auto tensors_in(LstmWeights& x) { return std::array{&x.input, &x.hidden, &x.bias}; }
inline auto tensors_in(LstmState& x) { return std::array{&x.hidden, &x.cell}; }

struct LstmShape {
  int64_t batch, steps, inputs, width;
};

struct Recurrence;  // a version of the loop over time; unless one is given, the best is picked

// How much the forward pass leaves for the backward pass.
int64_t lstm_saved_bytes(const LstmShape& shape, Type type);

// With no `state`, sequences start from zeros. With one, they start from it, and it is overwritten
// with the state after the last step: so a text can be fed in pieces, or one token at a time.
void lstm(Context& context,
          Tensor output,  // [batch, steps, width]: h after every step
          Tensor saved,   // at least lstm_saved_bytes(); or no tensor, if no backward pass follows
          Tensor input,   // [batch, steps, inputs]
          const LstmWeights& weights, const LstmState& state = {},
          const Recurrence* version = nullptr);

// Backward through time: overwrites d_input and adds to d_weights. A `d_state`, all f32, holds the
// gradient of the final state, and is overwritten with that of the initial one.
void lstm_backward(Context& context, Tensor d_input, const LstmWeights& d_weights, Tensor d_output,
                   Tensor saved, Tensor input, const LstmWeights& weights,
                   const LstmState& d_state = {}, const Recurrence* version = nullptr);

}  // namespace pop
