#include "06_llama/rms_norm.hpp"

#include <cmath>

namespace pop::cpu {

// [region forward]
void rms_norm(Context&, Tensor out, Tensor rrms, Tensor in, Tensor weight, float epsilon) {
  const int64_t rows = in.size(0), width = in.size(1);
  const float* w = weight.floats();
  for (int64_t row = 0; row < rows; ++row) {
    const float* x = in[row].floats();
    float squares = 0;
    for (int64_t i = 0; i < width; ++i) squares += x[i] * x[i];
    const float scale = 1 / std::sqrt(squares / width + epsilon);

    float* y = out[row].floats();
    for (int64_t i = 0; i < width; ++i) y[i] = x[i] * scale * w[i];
    rrms.floats()[row] = scale;
  }
}
// [endregion]

// [region backward]
void rms_norm_backward(Context&, Tensor d_in, Tensor d_weight, Tensor d_out, Tensor rrms, Tensor in,
                       Tensor weight) {
  const int64_t rows = in.size(0), width = in.size(1);
  const float* w = weight.floats();
  float* d_w = d_weight.floats();
  for (int64_t row = 0; row < rows; ++row) {
    const float *x = in[row].floats(), *d_y = d_out[row].floats();
    const float scale = rrms.floats()[row];

    float stretch = 0;  // the average of d_unit * unit
    for (int64_t i = 0; i < width; ++i) stretch += d_y[i] * w[i] * x[i] * scale / width;

    float* d_x = d_in[row].floats();
    for (int64_t i = 0; i < width; ++i) {
      const float unit = x[i] * scale, d_unit = d_y[i] * w[i];
      d_x[i] += scale * (d_unit - unit * stretch);
      d_w[i] += d_y[i] * unit;
    }
  }
}
// [endregion]

}  // namespace pop::cpu
