#include <cmath>

#include "04_attention/sinusoidal.hpp"

namespace pop::cpu {

void sinusoidal_positions(Context&, Tensor table) {
  const int64_t width = table.size(1);
  // [region sinusoidal]
  for (int64_t t = 0; t < table.size(0); ++t) {
    float* row = table[t].floats();
    for (int64_t c = 0; c < width; ++c) {
      const double angle = t / std::pow(10000.0, 2.0 * (c / 2) / width);
      row[c] = static_cast<float>(c % 2 == 0 ? std::sin(angle) : std::cos(angle));
    }
  }
  // [endregion]
}

}  // namespace pop::cpu
