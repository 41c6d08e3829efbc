// A sum on all cores. OpenMP's own reduction joins the threads' sums in no fixed order, so we cut
// the values into fixed parts, and add up the parts afterwards.
#include <algorithm>
#include <numeric>

#include "03_training_loop/versions.hpp"

namespace pop::fast {

void sum_threads(Context&, Tensor total, Tensor values, Terms terms) {
  constexpr int parts = 64;
  constexpr int64_t run = 4096;  // short enough to be summed in floats
  const float* x = values.floats();
  const int64_t count = values.count(), runs = (count + run - 1) / run;
  const bool squares = terms == Terms::squares;
  double sums[parts] = {};

#pragma omp parallel for if (count > 65536)
  for (int part = 0; part < parts; ++part) {
    for (int64_t r = runs * part / parts; r < runs * (part + 1) / parts; ++r) {
      const int64_t end = std::min(count, (r + 1) * run);
      float sum = 0;
#pragma omp simd reduction(+ : sum)
      for (int64_t i = r * run; i < end; ++i) sum += x[i] * (squares ? x[i] : 1);
      sums[part] += sum;
    }
  }
  *total.floats() = std::accumulate(sums, sums + parts, 0.0);
}

}  // namespace pop::fast
