// The inside of an LSTM layer: the loop over time, and its versions. In here everything is stored
// step by step, as [steps, batch, features], so that one step is one dense matrix.
#pragma once

#include "02_lstm_cell/lstm.hpp"

namespace pop {

// [region trace]
// What the forward pass writes and the backward pass reads. Step t starts from hidden[t] and
// cell[t], and writes hidden[t + 1] and cell[t + 1].
struct LstmTrace {
  Tensor sums;    // [steps, batch, 4 * width], f32: x Wx + h Wh + b
  Tensor hidden;  // [steps + 1, batch, width]
  Tensor cell;    // [steps + 1, batch, width], f32

  int64_t steps() const { return sums.size(0); }
  int64_t batch() const { return sums.size(1); }
  int64_t width() const { return cell.size(2); }
};
// [endregion]

// The view of a layer's `saved` memory as a trace.
LstmTrace lstm_trace(Tensor saved, const LstmShape& shape, Type type);

struct LstmGradients {
  Tensor input;         // [steps, batch, inputs], overwritten
  LstmWeights weights;  // added to
  LstmState state;      // of the final state on entry, of the initial one on return
  Tensor output;        // [steps, batch, width], given
};

struct Recurrence {
  using Accepts = bool(const Context&, const LstmShape&);
  void (*forward)(Context&, const LstmTrace& trace, Tensor input, const LstmWeights& weights);
  void (*backward)(Context&, const LstmGradients& d, const LstmTrace& trace, Tensor input,
                   const LstmWeights& weights);
};

const Versions<const Recurrence>& recurrence_versions();

// Copies dense [a, b, c] into the order [b, a, c]. It turns a batch that is stored sequence by
// sequence into one that is stored step by step, and back.
using SwapAxes = void(Context&, Tensor out, Tensor in);
const Versions<SwapAxes>& swap_axes_versions();

inline void swap_axes(Context& context, Tensor out, Tensor in) {
  swap_axes_versions().run(context, out, in);
}

}  // namespace pop
