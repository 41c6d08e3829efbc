// Rotary position embedding, or RoPE (Su and others, 2021). Numbers i and i + half of a head form a
// point (a, b) in a plane. Each such pair of a query or a key is rotated by an angle that grows
// with its token's position:
//
//   angle = position * frequency(i)
//   a, b  = a cos(angle) - b sin(angle),  a sin(angle) + b cos(angle)
//
// A dot product sees only the difference of two angles. So a score depends on how far apart two
// tokens are, and not on where they stand.
//
//   x      [batch, length, heads, head size], rotated in place
//   table  f32 [length, head size]: for each position, the cosines and then the sines
#pragma once

#include <cmath>

#include "04_attention/positions.hpp"

namespace pop {

// [region frequencies]
struct RopeFrequencies {
  double theta = 10000;  // the slowest pair turns by about 1 / theta radians for each token

  // Llama 3 was first trained on `short_context` tokens. To read more, it slows down by `factor`
  // the pairs that make fewer than `few_turns` in so many, and leaves those with `many_turns`.
  double factor = 1;
  double short_context = 8192, few_turns = 1, many_turns = 4;

  // In radians for each token.
  HOST_DEVICE double of_pair(int i, int half) const {
    const double frequency = pow(theta, -1.0 * i / half);
    const double turns = short_context * frequency / (2 * M_PI);
    const double kept = fmin(fmax((turns - few_turns) / (many_turns - few_turns), 0.0), 1.0);
    return kept * frequency + (1 - kept) * frequency / factor;
  }
};
// [endregion]

using RopeTable = void(Context&, Tensor table, const RopeFrequencies&, Offset);
using Rope = void(Context&, Tensor x, Tensor table);
const Versions<RopeTable>& rope_table_versions();
const Versions<Rope>& rope_versions();
const Versions<Rope>& rope_backward_versions();

// Row t is for position offset + t. All heads of all layers share one table.
inline void rope_table(Context& context, Tensor table, const RopeFrequencies& frequencies,
                       Offset offset) {
  rope_table_versions().run(context, table, frequencies, offset);
}

// If the table is left out, nothing is rotated.
inline void rope(Context& context, Tensor x, Tensor table) {
  rope_versions().run(context, x, table);
}

// The gradient is rotated back by the same angles.
inline void rope_backward(Context& context, Tensor d_x, Tensor table) {
  rope_backward_versions().run(context, d_x, table);
}

}  // namespace pop
