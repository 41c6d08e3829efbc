// dropout_add on the CPU, for a model that does not fuse it with a norm. Threads share the tokens.
#include "05_gpt_mini/fast/versions.hpp"

namespace pop::fast {

void dropout_add_vectors(Context&, Tensor sum, Tensor stream, Tensor branch, Tensor,
                         const Dropout& dropout) {
  const int64_t length = sum.size(1), rows = sum.size(0) * length;
  const uint32_t width = sum.size(2);
  float* sums = sum.floats();
  const float *streams = stream.floats(), *branches = branch.floats();
#pragma omp parallel for if (sum.count() >= elements_worth_threads)
  for (int64_t row = 0; row < rows; ++row) {
    const DropoutMask mask = dropout.mask(row / length);
    const uint32_t first = row % length * width;
    float* out = sums + row * width;
    const float *old = streams ? streams + row * width : nullptr, *added = branches + row * width;
    if (dropout.active()) {
#pragma omp simd
      for (size_t i = 0; i < width; ++i) {
        out[i] = (old ? old[i] : 0) + added[i] * mask.factor(first + i);
      }
    } else {
#pragma omp simd
      for (size_t i = 0; i < width; ++i) out[i] = old ? old[i] + added[i] : added[i];
    }
  }
}

}  // namespace pop::fast
