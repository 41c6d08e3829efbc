// 02-gates: Open and shut the gates
//
// One step of an LSTM, after its weighted sums. A row of `sums` holds four blocks of `width`
// numbers, and a unit has one number in each:
//
//   i = sigmoid(block 0)    f = sigmoid(block 1)    g = tanhf(block 2)    o = sigmoid(block 3)
//   cell = f * cell_before + i * g
//   hidden = o * tanhf(cell)
//
// The launch starts one thread for each unit of each sequence.
//
// The chapter prints this kernel, so write it from the CPU's loop before you look. Its variation,
// 02-gru, is printed nowhere.
//
// Read: docs/02_lstm_cell/2-gates.md#soft-switches
//       docs/02_lstm_cell/2-gates.md#on-the-cpu
#include "02_lstm_cell/gates.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::gpu {

__global__ void gates_kernel(float* hidden,             // [batch, width]
                             float* cell,               // [batch, width]
                             const float* sums,         // [batch, 4, width]
                             const float* cell_before,  // [batch, width]
                             int64_t batch, int64_t width) {
  // TODO: find this thread's sequence and unit, and that unit's four sums.
  // TODO: work out the gates, the cell and the hidden state.
}

void gates(Context&, const LstmState& after, Tensor sums, Tensor cell_before) {
  constexpr int threads = 256;
  gates_kernel<<<blocks_for(cell_before.count(), threads), threads>>>(
      after.hidden.floats(), after.cell.floats(), sums.floats(), cell_before.floats(),
      cell_before.size(0), cell_before.size(1));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
