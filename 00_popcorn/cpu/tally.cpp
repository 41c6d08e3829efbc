#include "00_popcorn/tally.hpp"

namespace pop::cpu {

// [region loop]
void tally(Context&, Tensor total, Tensor corn, float threshold) {
  const float* values = corn.floats();
  const int64_t n = corn.count();
  int popped = 0;
  for (int64_t i = 0; i < n; ++i) popped += values[i] >= threshold;
  total.ints()[0] = popped;
}
// [endregion]

}  // namespace pop::cpu
