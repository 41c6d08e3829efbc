// 02-gates-backward: Back through the gates
//
// Turn the gradients of a step's hidden state and cell into those of its four sums, and of the cell
// before. Work out i, f, g, o and the new cell again from `sums` and `cell_before`. Then derive the
// rest from the forward formulas, or take it from the book:
//
//   cell = f * cell_before + i * g        hidden = o * tanh(cell)
//
// The hidden state's gradient is d_output + d_hidden. d_cell arrives with what the next step sends
// back to `cell`, and must leave with the gradient of `cell_before`.
//
// Read: docs/02_lstm_cell/3-backward.md#one-step-derived
//       docs/02_lstm_cell/3-backward.md#the-code
#include "02_lstm_cell/gates.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::gpu {

__global__ void gates_backward_kernel(float* d_sums,             // [batch, 4, width]
                                      float* d_cell,             // [batch, width], in and out
                                      const float* d_hidden,     // [batch, width], from step t + 1
                                      const float* d_output,     // [batch, width], from above
                                      const float* sums,         // [batch, 4, width]
                                      const float* cell_before,  // [batch, width]
                                      int64_t batch, int64_t width) {
  // TODO: repeat the forward step, as far as s = tanh(cell).
  // TODO: work out the whole gradient of the cell, and from it the five results.
}

void gates_backward(Context&, Tensor d_sums, const LstmState& d_state, Tensor d_output, Tensor sums,
                    Tensor cell_before) {
  constexpr int threads = 256;
  gates_backward_kernel<<<blocks_for(cell_before.count(), threads), threads>>>(
      d_sums.floats(), d_state.cell.floats(), d_state.hidden.floats(), d_output.floats(),
      sums.floats(), cell_before.floats(), cell_before.size(0), cell_before.size(1));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
