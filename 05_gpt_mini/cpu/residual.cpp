#include "05_gpt_mini/residual.hpp"

namespace pop::cpu {

// [region forward]
void dropout_add(Context&, Tensor sum, Tensor stream, Tensor branch, Tensor branch_bias,
                 const Dropout& dropout) {
  const int64_t width = sum.size(2), elements = sum.size(1) * width;  // of one sequence
  const float *old = stream.floats(), *added = branch.floats(), *bias = branch_bias.floats();
  float* out = sum.floats();
  for (int64_t sequence = 0; sequence < sum.size(0); ++sequence) {
    const DropoutMask mask = dropout.mask(sequence);
    for (int64_t element = 0; element < elements; ++element) {
      const int64_t i = sequence * elements + element;
      const float value = added[i] + (bias ? bias[element % width] : 0);
      out[i] = (old ? old[i] : 0) + value * mask.factor(element);
    }
  }
}
// [endregion]

}  // namespace pop::cpu
