// cpu::round_group, as loops of a fixed length that the compiler turns into vector instructions.
#pragma once

#include <algorithm>
#include <cstring>

#include "llm/int8/format.hpp"

namespace pop::fast {

// Returns the group's scale.
inline float round_in_vectors(int (&values)[group_size], const float* row, int64_t columns,
                              int64_t group) {
  const float* x = row + group * group_size;
  float padded[group_size];
  if (const int64_t count = columns - group * group_size; count < group_size) {
    std::fill(std::copy_n(x, count, padded), padded + group_size, 0.0f);
    x = padded;
  }

  // Without their signs, floats have the order of their bits, and NaN comes last.
  int32_t most = 0;
  for (int i = 0; i < group_size; ++i) {
    int32_t bits;
    std::memcpy(&bits, x + i, sizeof bits);
    most = std::max(most, bits & INT32_MAX);
  }
  float largest;
  std::memcpy(&largest, &most, sizeof largest);

  const float scale = scale_for(magnitude(largest));
  for (int i = 0; i < group_size; ++i) values[i] = to_int8(x[i], scale);
  return scale;
}

}  // namespace pop::fast
