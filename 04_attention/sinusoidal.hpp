// Positions that need no learning. Columns 2i and 2i + 1 of row t of an f32 table become the sine
// and the cosine of t / 10000^(2i / width).
#pragma once

#include "common/versions.hpp"

namespace pop {

using SinusoidalPositions = void(Context&, Tensor table);
const Versions<SinusoidalPositions>& sinusoidal_positions_versions();

inline void sinusoidal_positions(Context& context, Tensor table) {
  sinusoidal_positions_versions().run(context, table);
}

}  // namespace pop
