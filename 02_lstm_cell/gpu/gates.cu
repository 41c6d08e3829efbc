#include "02_lstm_cell/gates.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::gpu {
namespace {

// [region kernel]
// One thread per unit of one sequence. It works out all four gates, so they never leave its
// registers. Neighbouring threads take neighbouring units, so every access is coalesced.
__global__ void gates_kernel(float* hidden,             // [batch, width]
                             float* cell,               // [batch, width]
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

  const float c = f * cell_before[at] + i * g;
  cell[at] = c;
  hidden[at] = o * tanhf(c);
}
// [endregion]

}  // namespace

void gates(Context&, const LstmState& after, Tensor sums, Tensor cell_before) {
  constexpr int threads = 256;
  gates_kernel<<<blocks_for(cell_before.count(), threads), threads>>>(
      after.hidden.floats(), after.cell.floats(), sums.floats(), cell_before.floats(),
      cell_before.size(0), cell_before.size(1));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
