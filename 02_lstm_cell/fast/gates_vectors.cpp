// The gates on the CPU: threads share the sequences, and vector instructions the units.
#include "02_lstm_cell/fast/lstm/unit.hpp"
#include "02_lstm_cell/gates.hpp"
#include "02_lstm_cell/versions.hpp"

namespace pop::fast {

constexpr int64_t units_worth_threads = 4096;  // below this, starting threads costs more

void gates_vectors(Context&, const LstmState& after, Tensor sums, Tensor cell_before) {
  const int64_t batch = cell_before.size(0), width = cell_before.size(1);
  float *const hidden = after.hidden.floats(), *const cell = after.cell.floats();
  const float *const all_sums = sums.floats(), *const before = cell_before.floats();

#pragma omp parallel for if (batch * width >= units_worth_threads)
  for (int64_t sequence = 0; sequence < batch; ++sequence) {
#pragma omp simd
    for (int64_t unit = 0; unit < width; ++unit) {
      const int64_t at = sequence * width + unit, first = sequence * 4 * width + unit;
      step_unit(hidden[at], cell[at], all_sums + first, before[at], width);
    }
  }
}

void gates_backward_vectors(Context&, Tensor d_sums, const LstmState& d_state, Tensor d_output,
                            Tensor sums, Tensor cell_before) {
  const int64_t batch = cell_before.size(0), width = cell_before.size(1);
  float *const d_all_sums = d_sums.floats(), *const d_cell = d_state.cell.floats();
  const float *const d_hidden = d_state.hidden.floats(), *const d_out = d_output.floats();
  const float *const all_sums = sums.floats(), *const before = cell_before.floats();

#pragma omp parallel for if (batch * width >= units_worth_threads)
  for (int64_t sequence = 0; sequence < batch; ++sequence) {
#pragma omp simd
    for (int64_t unit = 0; unit < width; ++unit) {
      const int64_t at = sequence * width + unit, first = sequence * 4 * width + unit;
      step_unit_backward(d_all_sums + first, d_cell[at], d_out[at] + d_hidden[at], all_sums + first,
                         before[at], width);
    }
  }
}

}  // namespace pop::fast
