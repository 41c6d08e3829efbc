// Attention cannot tell the order of its keys, so each token's vector gets its position's added:
//
//   x[sequence][t] += table[offset + t]         x is [batch, length, width]
//
// The table is either a parameter (learned positions, as in GPT-2) or fixed waves (sinusoidal).
#pragma once

#include "common/host_device.hpp"
#include "common/versions.hpp"

namespace pop {

// Where in the text some tokens start: 0 in training, and the number so far while sampling.
struct Offset {
  int fixed = 0;
  const int* on_device = nullptr;  // if given, it is added. Rows that it pushes too far become NaN

  HOST_DEVICE int get() const { return fixed + (on_device ? *on_device : 0); }
};

using AddPositions = void(Context&, Tensor x, Tensor table, Offset offset);
using AddPositionsBackward = void(Context&, Tensor d_table, Tensor d_x);
const Versions<AddPositions>& add_positions_versions();
const Versions<AddPositionsBackward>& add_positions_backward_versions();

inline void add_positions(Context& context, Tensor x, Tensor table, Offset offset) {
  add_positions_versions().run(context, x, table, offset);
}

// d_table[t] += sum over the sequences of d_x[sequence][t]. The gradient of x stays as it is.
inline void add_positions_backward(Context& context, Tensor d_table, Tensor d_x) {
  add_positions_backward_versions().run(context, d_table, d_x);
}

}  // namespace pop
