// The plain loop over time. It only calls operations, so the same code drives the CPU and the GPU.
#include "02_lstm_cell/recurrence.hpp"
#include "02_lstm_cell/gates.hpp"
#include "02_lstm_cell/linear.hpp"
#include "02_lstm_cell/matmul.hpp"
#include "02_lstm_cell/versions.hpp"
#include "common/buffer.hpp"

namespace pop {
namespace {

// [region forward]
void forward(Context& context, const LstmTrace& trace, Tensor input, const LstmWeights& weights) {
  for (int64_t t = 0; t < trace.steps(); ++t) {
    const Tensor sums = trace.sums[t];
    matmul(context, sums, input[t], weights.input, weights.bias);  // sums = x Wx + b
    matmul(context, sums, trace.hidden[t], weights.hidden, sums);  // sums += h Wh
    gates(context, {trace.hidden[t + 1], trace.cell[t + 1]}, sums, trace.cell[t]);
  }
}
// [endregion]

// [region backward]
// The same three calls in reverse, from the last step to the first. d.state carries the gradients
// of h and c from each step to the one before. All steps share the weights, so theirs add up.
void backward(Context& context, const LstmGradients& d, const LstmTrace& trace, Tensor input,
              const LstmWeights& weights) {
  const Scratch d_sums(context, {trace.batch(), 4 * trace.width()}, context.type());
  for (int64_t t = trace.steps() - 1; t >= 0; --t) {
    gates_backward(context, d_sums, d.state, d.output[t], trace.sums[t], trace.cell[t]);
    linear_backward(context, d.state.hidden, d.weights.hidden, {}, d_sums, trace.hidden[t],
                    weights.hidden);
    linear_backward(context, d.input[t], d.weights.input, d.weights.bias, d_sums, input[t],
                    weights.input);
  }
}
// [endregion]

}  // namespace

const Recurrence step_by_step{forward, backward};

}  // namespace pop
