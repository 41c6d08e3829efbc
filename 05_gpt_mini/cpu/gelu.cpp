#include "05_gpt_mini/gelu.hpp"

namespace pop::cpu {

// [region loops]
void gelu(Context&, Tensor out, Tensor in) {
  float* y = out.floats();
  const float* x = in.floats();
  for (int64_t i = 0, count = in.count(); i < count; ++i) y[i] = gelu_of(x[i]);
}

void gelu_backward(Context&, Tensor d_in, Tensor d_out, Tensor in) {
  float* d_x = d_in.floats();
  const float *d_y = d_out.floats(), *x = in.floats();
  for (int64_t i = 0, count = in.count(); i < count; ++i) d_x[i] = d_y[i] * gelu_slope(x[i]);
}
// [endregion]

}  // namespace pop::cpu
