#include "00_popcorn/scale.hpp"
#include "00_popcorn/versions.hpp"

namespace pop::fast {

// [region loop]
// `parallel for` gives each core a stretch of the corn; `simd` lets it take 4 to 16 at a time.
// Waking the other cores takes a few microseconds, which a small array does not repay.
void scale_threaded(Context&, Tensor corn, float factor, int /*block_size*/) {
  float* values = corn.floats();
  const int64_t n = corn.count();
#pragma omp parallel for simd schedule(static) if (parallel : n > 50'000)
  for (int64_t i = 0; i < n; ++i) values[i] *= factor;
}
// [endregion]

}  // namespace pop::fast
