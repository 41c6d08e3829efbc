// An LSTM layer together with all its memory, for the lesson, the benchmark and the tests.
#pragma once

#include <vector>

#include "02_lstm_cell/recurrence.hpp"
#include "common/buffer.hpp"
#include "common/timing.hpp"

namespace pop {

// What goes into a layer, on the host.
struct LstmValues {
  LstmShape shape;
  std::vector<float> weights;   // [inputs + width + 1, 4 * width]: the rows of Wx, of Wh, and b
  std::vector<float> input;     // [batch, steps, inputs]
  std::vector<float> d_output;  // [batch, steps, width]
};

// Weights in ±1/√width, the rest in ±1. All are exact in bf16, so every type sees the same numbers.
LstmValues random_lstm_values(const LstmShape& shape, uint64_t seed);
void set_forget_bias(LstmValues& values, float bias);

// For tolerance(): a weight's gradient is a sum over all steps of all sequences, of numbers that
// come from a matmul forward and a matmul backward.
inline int64_t lstm_terms(const LstmShape& shape) {
  return shape.batch * shape.steps + shape.inputs + 5 * shape.width;
}

struct LstmLayer {
  // Without a version, it takes the one that lstm() would.
  LstmLayer(Context& context, const LstmValues& values, const Recurrence* version = nullptr);

  void forward(const LstmState& state = {});
  void backward(const LstmState& d_state = {});
  LstmWeights split(Tensor all_weights) const;
  Work work() const;  // of forward and backward together

  Context& context;
  LstmShape shape;
  const Recurrence* version;
  Buffer weights, input, d_output;
  Buffer saved, output, d_input;  // poisoned at first
  Buffer d_weights;               // zero at first
};

}  // namespace pop
