#include "02_lstm_cell/gates.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::gpu {
namespace {

// [region kernel]
// One thread per unit of one sequence, as on the way forward. With s = tanh(cell):
//
//   dc = d_cell + dh o (1 - s²)           d_sums[0] = dc g i (1 - i)
//   d_cell_before = dc f                  d_sums[1] = dc cell_before f (1 - f)
//                                         d_sums[2] = dc i (1 - g²)
//                                         d_sums[3] = dh s o (1 - o)
__global__ void gates_backward_kernel(float* d_sums,             // [batch, 4, width]
                                      float* d_cell,             // [batch, width], in and out
                                      const float* d_hidden,     // [batch, width], from step t + 1
                                      const float* d_output,     // [batch, width], from above
                                      const float* sums,         // [batch, 4, width]
                                      const float* cell_before,  // [batch, width]
                                      int64_t batch, int64_t width) {
  const int64_t at = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (at >= batch * width) return;

  const int64_t sequence = at / width, unit = at % width;
  const int64_t first = sequence * 4 * width + unit;
  const float i = sigmoid(sums[first]);
  const float f = sigmoid(sums[first + width]);
  const float g = tanhf(sums[first + 2 * width]);
  const float o = sigmoid(sums[first + 3 * width]);
  const float before = cell_before[at];
  const float s = tanhf(f * before + i * g);

  const float dh = d_output[at] + d_hidden[at];
  const float dc = d_cell[at] + dh * o * (1 - s * s);
  d_sums[first] = dc * g * i * (1 - i);
  d_sums[first + width] = dc * before * f * (1 - f);
  d_sums[first + 2 * width] = dc * i * (1 - g * g);
  d_sums[first + 3 * width] = dh * s * o * (1 - o);
  d_cell[at] = dc * f;
}
// [endregion]

}  // namespace

void gates_backward(Context&, Tensor d_sums, const LstmState& d_state, Tensor d_output, Tensor sums,
                    Tensor cell_before) {
  constexpr int threads = 256;
  gates_backward_kernel<<<blocks_for(cell_before.count(), threads), threads>>>(
      d_sums.floats(), d_state.cell.floats(), d_state.hidden.floats(), d_output.floats(),
      sums.floats(), cell_before.floats(), cell_before.size(0), cell_before.size(1));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
