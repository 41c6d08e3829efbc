#include "03_training_loop/versions.hpp"

#include <algorithm>
#include <cmath>

namespace pop::cpu {

void clear_padding(Context&, Tensor rows, Tensor targets) {
  const int* target = targets.ints();
  for (int64_t r = 0, count = rows.size(0); r < count; ++r) {
    if (target && target[r] != masked) continue;
    float* row = rows[r].floats();
    std::replace_if(
        row, row + rows.size(1), [](float x) { return !std::isfinite(x); }, 0.0f);
  }
}

}  // namespace pop::cpu
