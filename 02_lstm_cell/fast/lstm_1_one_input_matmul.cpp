// Rung 1: take out of the loop whatever does not wait for the step before. Of the six matmuls of a
// step, forward and backward, four become large ones. This is also the tuned CPU version.
#include "02_lstm_cell/fast/lstm/all_steps.hpp"
#include "02_lstm_cell/gates.hpp"
#include "02_lstm_cell/matmul.hpp"
#include "02_lstm_cell/versions.hpp"
#include "common/buffer.hpp"

namespace pop::fast {
namespace {

// [region loops]
void forward(Context& context, const LstmTrace& trace, Tensor input, const LstmWeights& weights) {
  multiply_all_inputs(context, trace, input, weights);
  for (int64_t t = 0; t < trace.steps(); ++t) {
    const Tensor sums = trace.sums[t];
    matmul(context, sums, trace.hidden[t], weights.hidden, sums);
    gates(context, {trace.hidden[t + 1], trace.cell[t + 1]}, sums, trace.cell[t]);
  }
}

void backward(Context& context, const LstmGradients& d, const LstmTrace& trace, Tensor input,
              const LstmWeights& weights) {
  const Scratch d_sums(context, trace.sums.shape, context.type());
  for (int64_t t = trace.steps() - 1; t >= 0; --t) {
    gates_backward(context, d_sums[t], d.state, d.output[t], trace.sums[t], trace.cell[t]);
    matmul(context, d.state.hidden, d_sums[t], weights.hidden.transposed());
  }
  multiply_all_gradients(context, d, d_sums, trace, input, weights);
}
// [endregion]

}  // namespace

const Recurrence one_input_matmul{forward, backward};

}  // namespace pop::fast
