#include "06_llama/swiglu.hpp"

namespace pop::cpu {

// [region forward]
void swiglu(Context&, Tensor out, Tensor gate, Tensor up) {
  float* y = out.floats();
  const float *g = gate.floats(), *u = up.floats();
  for (int64_t i = 0, count = out.count(); i < count; ++i) y[i] = silu_of(g[i]) * u[i];
}
// [endregion]

// [region backward]
void swiglu_backward(Context&, Tensor d_gate, Tensor d_up, Tensor d_out, Tensor gate, Tensor up) {
  float *d_g = d_gate.floats(), *d_u = d_up.floats();
  const float *d_y = d_out.floats(), *g = gate.floats(), *u = up.floats();
  for (int64_t i = 0, count = d_out.count(); i < count; ++i) {
    const float gradient = d_y[i];  // before either result can take its place
    d_g[i] = gradient * u[i] * silu_slope(g[i]);
    d_u[i] = gradient * silu_of(g[i]);
  }
}
// [endregion]

}  // namespace pop::cpu
