// The matmuls that need not wait for the step before. Each is made once, for all steps together.
#pragma once

#include "02_lstm_cell/fast/linear.hpp"
#include "02_lstm_cell/recurrence.hpp"

namespace pop::fast {

// [region matmuls]
// Before the forward loop: sums = x Wx + b.
inline void multiply_all_inputs(Context& context, const LstmTrace& trace, Tensor input,
                                const LstmWeights& weights) {
  tuned_linear(context, trace.sums, input, weights.input, weights.bias);
}

// After the backward loop, which has kept the d_sums of every step.
inline void multiply_all_gradients(Context& context, const LstmGradients& d, Tensor d_sums,
                                   const LstmTrace& trace, Tensor input,
                                   const LstmWeights& weights) {
  const Tensor hidden_before = trace.hidden.slice(0, 0, trace.steps());
  tuned_linear_backward(context, {}, d.weights.hidden, {}, d_sums, hidden_before, weights.hidden);
  tuned_linear_backward(context, d.input, d.weights.input, d.weights.bias, d_sums, input,
                        weights.input);
}
// [endregion]

}  // namespace pop::fast
