// One step of an LSTM after its matmuls: the four gates, the new cell, the new hidden
// state. Each unit of each sequence is worked out on its own. With σ(x) = 1 / (1 + e⁻ˣ):
//
//   i = σ(sums[0])   f = σ(sums[1])   g = tanh(sums[2])   o = σ(sums[3])
//   cell = f cell_before + i g        hidden = o tanh(cell)
//
// A row of `sums` holds those four blocks of `width` numbers, one after the other.
#pragma once

#include <math.h>

#include "02_lstm_cell/lstm.hpp"
#include "common/host_device.hpp"

namespace pop {

// Rises smoothly from 0 to 1. Far to the left expf overflows to infinity, which rightly gives 0.
HOST_DEVICE inline float sigmoid(float x) { return 1.0f / (1.0f + expf(-x)); }

using Gates = void(Context&, const LstmState& after, Tensor sums, Tensor cell_before);
using GatesBackward = void(Context&, Tensor d_sums, const LstmState& d_state, Tensor d_output,
                           Tensor sums, Tensor cell_before);
const Versions<Gates>& gates_versions();
const Versions<GatesBackward>& gates_backward_versions();

// `sums` is [batch, 4 * width], and all else [batch, width].
inline void gates(Context& context, const LstmState& after, Tensor sums, Tensor cell_before) {
  gates_versions().run(context, after, sums, cell_before);
}

// The hidden state is used twice, by the layer above and by the next step, so its gradient is
// d_output + d_state.hidden. d_state.cell is overwritten with the gradient of cell_before.
// The gates are worked out again from the sums, which is cheaper than storing them too.
inline void gates_backward(Context& context, Tensor d_sums, const LstmState& d_state,
                           Tensor d_output, Tensor sums, Tensor cell_before) {
  gates_backward_versions().run(context, d_sums, d_state, d_output, sums, cell_before);
}

}  // namespace pop
