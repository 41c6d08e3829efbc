// SwiGLU (Shazeer, 2020) is an activation function of two inputs. One goes through SiLU, a curve
// much like GELU's, and then says how much of the other gets through:
//
//   out = silu(gate) * up,  where silu(x) = x * sigmoid(x)
//
// All tensors have one shape.
#pragma once

#include <cmath>

#include "common/host_device.hpp"
#include "common/versions.hpp"

namespace pop {

// [region formula]
HOST_DEVICE inline float silu_of(float x) { return x / (1 + expf(-x)); }

// By the product rule, and since sigmoid' = sigmoid * (1 - sigmoid).
HOST_DEVICE inline float silu_slope(float x) {
  const float sigmoid = 1 / (1 + expf(-x));
  return sigmoid + x * sigmoid * (1 - sigmoid);
}
// [endregion]

using Swiglu = void(Context&, Tensor out, Tensor gate, Tensor up);
using SwigluBackward = void(Context&, Tensor d_gate, Tensor d_up, Tensor d_out, Tensor gate,
                            Tensor up);
const Versions<Swiglu>& swiglu_versions();
const Versions<SwigluBackward>& swiglu_backward_versions();

inline void swiglu(Context& context, Tensor out, Tensor gate, Tensor up) {
  swiglu_versions().run(context, out, gate, up);
}

//   d_gate = d_out * up * silu_slope(gate)
//   d_up   = d_out * silu(gate)                 Either may be d_out itself.
inline void swiglu_backward(Context& context, Tensor d_gate, Tensor d_up, Tensor d_out, Tensor gate,
                            Tensor up) {
  swiglu_backward_versions().run(context, d_gate, d_up, d_out, gate, up);
}

}  // namespace pop
