#include "02_lstm_cell/gates.hpp"

namespace pop::cpu {
namespace {

// [region loops]
void gates_loops(float* hidden,             // [batch, width]
                 float* cell,               // [batch, width]
                 const float* sums,         // [batch, 4, width]
                 const float* cell_before,  // [batch, width]
                 int64_t batch, int64_t width) {
  for (int64_t sequence = 0; sequence < batch; ++sequence) {
    for (int64_t unit = 0; unit < width; ++unit) {
      const int64_t at = sequence * width + unit;
      const int64_t first = sequence * 4 * width + unit;
      const float i = sigmoid(sums[first]);
      const float f = sigmoid(sums[first + width]);
      const float g = tanhf(sums[first + 2 * width]);
      const float o = sigmoid(sums[first + 3 * width]);

      cell[at] = f * cell_before[at] + i * g;
      hidden[at] = o * tanhf(cell[at]);
    }
  }
}
// [endregion]

}  // namespace

void gates(Context&, const LstmState& after, Tensor sums, Tensor cell_before) {
  gates_loops(after.hidden.floats(), after.cell.floats(), sums.floats(), cell_before.floats(),
              cell_before.size(0), cell_before.size(1));
}

}  // namespace pop::cpu
