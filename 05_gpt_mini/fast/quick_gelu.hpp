// GELU for code that must keep up with memory. tanhf() takes a few dozen instructions. But
// (1 + tanh(u)) / 2 is the sigmoid of 2u, and stage 02 has a quick sigmoid for either device.
#pragma once

#include "02_lstm_cell/fast/lstm/unit.hpp"

namespace pop::fast {

// Its own copies of the constants, so that an edit of gelu.hpp need not compile the tuned kernels.
constexpr float gate_scale = 0.7978845608f, gate_cubic = 0.044715f;

HOST_DEVICE inline float gelu_gate(float x) {
  return quick_sigmoid(x * (2 * gate_scale + 2 * gate_scale * gate_cubic * x * x));
}

HOST_DEVICE inline float quick_gelu(float x) { return x * gelu_gate(x); }

HOST_DEVICE inline float quick_gelu_slope(float x) {
  const float gate = gelu_gate(x);
  return gate + gate * (1 - gate) * x * (2 * gate_scale + 6 * gate_scale * gate_cubic * x * x);
}

}  // namespace pop::fast
