// A thread keeps its eight weights in registers while its group agrees on a scale. Lanes beyond the
// last group take part in the shuffles with zeros, and only then leave.
#include <cmath>

#include "common/context.hpp"
#include "common/gpu/cuda.cuh"
#include "common/gpu/warp.cuh"

namespace pop::exercise {

__global__ void four_bits_kernel(unsigned* words,       // [groups, 8]
                                 float* scales,         // [groups]
                                 const float* weights,  // [groups, 64]
                                 int64_t groups) {
  const int64_t word = blockIdx.x * int64_t{blockDim.x} + threadIdx.x, group = word / 8;

  float kept[8], largest = 0;
  for (int j = 0; j < 8; ++j) {
    kept[j] = group < groups ? weights[8 * word + j] : 0;
    largest = fmaxf(largest, fabsf(kept[j]));
  }
  const float scale = warp_max(largest, 8) / 7;
  if (group >= groups) return;

  unsigned bits = 0;
  for (int j = 0; j < 8; ++j) {
    const float q = scale > 0 ? rintf(kept[j] / scale) : 0;
    bits |= static_cast<unsigned>(q + 8) << 4 * j;
  }
  words[word] = bits;
  if (word % 8 == 0) scales[group] = scale;
}

void to_four_bits(Context&, Tensor words, Tensor scales, Tensor weights) {
  four_bits_kernel<<<blocks_for(words.count(), 128), 128>>>(words.as<unsigned>(), scales.floats(),
                                                            weights.floats(), scales.count());
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
