// The activation function. GELU lets a large positive number through, turns a large negative one
// into 0, and bends smoothly in between. This is the form with tanh, which GPT-2 was trained with:
//
//   gelu(x) = x * (1 + tanh(u)) / 2,  where u = sqrt(2 / pi) * (x + 0.044715 x³)
#pragma once

#include <cmath>

#include "common/host_device.hpp"
#include "common/versions.hpp"

namespace pop {

// [region formula]
constexpr float gelu_scale = 0.7978845608f;  // sqrt(2 / pi)
constexpr float gelu_cubic = 0.044715f;

HOST_DEVICE inline float gelu_of(float x) {
  return 0.5f * x * (1 + tanhf(gelu_scale * (x + gelu_cubic * x * x * x)));
}

// By the product rule, and since tanh' = 1 - tanh².
HOST_DEVICE inline float gelu_slope(float x) {
  const float t = tanhf(gelu_scale * (x + gelu_cubic * x * x * x));
  const float du = gelu_scale * (1 + 3 * gelu_cubic * x * x);
  return 0.5f * (1 + t) + 0.5f * x * (1 - t * t) * du;
}
// [endregion]

using Gelu = void(Context&, Tensor out, Tensor in);
using GeluBackward = void(Context&, Tensor d_in, Tensor d_out, Tensor in);
const Versions<Gelu>& gelu_versions();
const Versions<GeluBackward>& gelu_backward_versions();

inline void gelu(Context& context, Tensor out, Tensor in) { gelu_versions().run(context, out, in); }

// d_in = d_out * gelu_slope(in). d_in may be d_out itself.
inline void gelu_backward(Context& context, Tensor d_in, Tensor d_out, Tensor in) {
  gelu_backward_versions().run(context, d_in, d_out, in);
}

}  // namespace pop
