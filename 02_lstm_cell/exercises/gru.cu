// 02-gru: The LSTM's smaller cousin
//
// A gated recurrent unit, or GRU, has no cell and only three blocks of sums. It keeps those that
// come from the input (x) apart from those that come from the hidden state (h):
//
//   reset  = sigmoid(x[block 0] + h[block 0])
//   keep   = sigmoid(x[block 1] + h[block 1])
//   fresh  = tanh(x[block 2] + reset * h[block 2])
//   hidden = keep * hidden + (1 - keep) * fresh
//
// One gate does the work of the LSTM's f and i. The state is updated in place.
//
// Read: docs/02_lstm_cell/2-gates.md#on-the-gpu
#include "02_lstm_cell/gates.hpp"
#include "common/context.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::exercise {

// TODO: write the kernel.

void gru(Context&,
         Tensor hidden,  // [batch, width]
         Tensor x,       // [batch, 3, width]
         Tensor h) {     // [batch, 3, width]
  const int64_t batch = hidden.size(0), width = hidden.size(1);
  // TODO: launch it.
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
