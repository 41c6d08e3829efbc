// The gates with bf16 on the side that the tensor cores read. The sums and the cell stay in f32.
#include <cuda_bf16.h>

#include "02_lstm_cell/fast/lstm/unit.hpp"
#include "02_lstm_cell/gates.hpp"
#include "02_lstm_cell/versions.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::fast {
namespace {

constexpr int threads = 256;

// One thread per unit of one sequence, in both kernels.
__global__ void gates_bf16_kernel(__nv_bfloat16* hidden, float* cell, const float* sums,
                                  const float* cell_before, int64_t units, int64_t width) {
  const int64_t at = blockIdx.x * int64_t{threads} + threadIdx.x;
  if (at >= units) return;
  const int64_t first = at / width * 4 * width + at % width;
  step_unit(hidden[at], cell[at], sums + first, cell_before[at], width);
}

__global__ void gates_backward_bf16_kernel(__nv_bfloat16* d_sums, float* d_cell,
                                           const float* d_hidden, const __nv_bfloat16* d_output,
                                           const float* sums, const float* cell_before,
                                           int64_t units, int64_t width) {
  const int64_t at = blockIdx.x * int64_t{threads} + threadIdx.x;
  if (at >= units) return;
  const int64_t first = at / width * 4 * width + at % width;
  step_unit_backward(d_sums + first, d_cell[at], __bfloat162float(d_output[at]) + d_hidden[at],
                     sums + first, cell_before[at], width);
}

}  // namespace

void gates_bf16(Context&, const LstmState& after, Tensor sums, Tensor cell_before) {
  gates_bf16_kernel<<<blocks_for(cell_before.count(), threads), threads>>>(
      after.hidden.as<__nv_bfloat16>(), after.cell.floats(), sums.floats(), cell_before.floats(),
      cell_before.count(), cell_before.size(1));
  CUDA_CHECK_LAUNCH();
}

void gates_backward_bf16(Context&, Tensor d_sums, const LstmState& d_state, Tensor d_output,
                         Tensor sums, Tensor cell_before) {
  gates_backward_bf16_kernel<<<blocks_for(cell_before.count(), threads), threads>>>(
      d_sums.as<__nv_bfloat16>(), d_state.cell.floats(), d_state.hidden.floats(),
      d_output.as<__nv_bfloat16>(), sums.floats(), cell_before.floats(), cell_before.count(),
      cell_before.size(1));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::fast
