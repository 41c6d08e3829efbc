#include "04_attention/positions.hpp"

#include <cmath>

namespace pop::cpu {

// [region forward]
void add_positions(Context&, Tensor x, Tensor table, Offset offset) {
  const int64_t length = x.size(1), width = x.size(2);
  for (int64_t token = 0; token < x.size(0) * length; ++token) {
    const int64_t position = offset.get() + token % length;
    const bool inside = position >= 0 && position < table.size(0);
    float* to = x.floats() + token * width;
    const float* from = table.floats();
    for (int64_t c = 0; c < width; ++c) to[c] += inside ? from[position * width + c] : NAN;
  }
}
// [endregion]

// [region backward]
// Every sequence used the same rows of the table, so their gradients add up.
void add_positions_backward(Context&, Tensor d_table, Tensor d_x) {
  const int64_t count = d_x.size(1) * d_x.size(2);
  float* to = d_table.floats();
  for (int64_t sequence = 0; sequence < d_x.size(0); ++sequence) {
    const float* from = d_x[sequence].floats();
    for (int64_t i = 0; i < count; ++i) to[i] += from[i];
  }
}
// [endregion]

}  // namespace pop::cpu
