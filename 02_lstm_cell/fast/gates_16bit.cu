// The gates with 16 bits on the side that the tensor cores read. The sums and the cell stay in f32.
#include "02_lstm_cell/fast/lstm/unit.hpp"
#include "02_lstm_cell/gates.hpp"
#include "02_lstm_cell/versions.hpp"
#include "common/gpu/packed.cuh"

namespace pop::fast {
namespace {

constexpr int threads = 256;

// One thread per unit of one sequence, in both kernels.
template <class Element>
__global__ void gates_16bit_kernel(Element* hidden, float* cell, const float* sums,
                                   const float* cell_before, int64_t units, int64_t width) {
  const int64_t at = blockIdx.x * int64_t{threads} + threadIdx.x;
  if (at >= units) return;
  const int64_t first = at / width * 4 * width + at % width;
  step_unit(hidden[at], cell[at], sums + first, cell_before[at], width);
}

template <class Element>
__global__ void gates_backward_16bit_kernel(Element* d_sums, float* d_cell, const float* d_hidden,
                                            const Element* d_output, const float* sums,
                                            const float* cell_before, int64_t units,
                                            int64_t width) {
  const int64_t at = blockIdx.x * int64_t{threads} + threadIdx.x;
  if (at >= units) return;
  const int64_t first = at / width * 4 * width + at % width;
  step_unit_backward(d_sums + first, d_cell[at], float(d_output[at]) + d_hidden[at], sums + first,
                     cell_before[at], width);
}

}  // namespace

void gates_16bit(Context&, const LstmState& after, Tensor sums, Tensor cell_before) {
  launch_for_16_bits(after.hidden.type, [&](auto element) {
    gates_16bit_kernel<<<blocks_for(cell_before.count(), threads), threads>>>(
        after.hidden.as<decltype(element)>(), after.cell.floats(), sums.floats(),
        cell_before.floats(), cell_before.count(), cell_before.size(1));
  });
}

void gates_backward_16bit(Context&, Tensor d_sums, const LstmState& d_state, Tensor d_output,
                          Tensor sums, Tensor cell_before) {
  launch_for_16_bits(d_sums.type, [&](auto element) {
    using Element = decltype(element);
    gates_backward_16bit_kernel<<<blocks_for(cell_before.count(), threads), threads>>>(
        d_sums.as<Element>(), d_state.cell.floats(), d_state.hidden.floats(),
        d_output.as<Element>(), sums.floats(), cell_before.floats(), cell_before.count(),
        cell_before.size(1));
  });
}

}  // namespace pop::fast
