// GELU and its gradient as epilogues of stage 02's matmul for Hopper.
#pragma once

#include "05_gpt_mini/gelu.hpp"

namespace pop::fast {

// GELU's tanh in one instruction. It is good to 11 bits, and the result is rounded to 8.
__device__ inline float gelu_tanh(float x) {
  float t;
  asm("tanh.approx.f32 %0, %1;"
      : "=f"(t)
      : "f"(x * (gelu_scale + gelu_scale * gelu_cubic * (x * x))));
  return t;
}

// [region epilogues]
// The output is `activated`. The matmul's result is kept too, with its bias, as `hidden`.
struct BiasGelu {
  static constexpr bool operand_is_bias = true, keeps_input = true, sums_columns = false;

  __device__ float operator()(float& x, float bias) const {
    x += bias;
    return 0.5f * x + 0.5f * x * gelu_tanh(x);
  }
};

// The output is d_hidden, and its column sums are the gradient of the bias.
struct TimesGeluSlope {
  static constexpr bool operand_is_bias = false, keeps_input = false, sums_columns = true;

  __device__ float operator()(float d_activated, float x) const {
    const float t = gelu_tanh(x),
                half_du = gelu_scale / 2 + 1.5f * gelu_scale * gelu_cubic * (x * x);
    return d_activated * (0.5f + 0.5f * t + (1 - t * t) * (x * half_du));
  }
};
// [endregion]

}  // namespace pop::fast
