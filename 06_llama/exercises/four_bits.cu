// 06-four-bits: Half the bytes again
//
// Many models run on laptops with four bits for each weight. As with eight, each group of 64
// weights has a scale, which here stays a float:
//
//   scale = the largest |w| of the group / 7
//   q     = rintf(w / scale), from -7 to 7; in a group of zeros it is 0
//
// No type is that small, so eight neighbours share a word. Number j of them is stored as q + 8, in
// bits 4j to 4j + 3.
//
// The launch has a thread for each word, so eight neighbouring lanes share a group. For them,
// warp_max(value, 8) returns their maximum. All 32 lanes of a warp must call it.
//
// Read: docs/06_llama/9-int8.md#rounding-to-eight-bits
#include <cmath>

#include "common/context.hpp"
#include "common/gpu/cuda.cuh"
#include "common/gpu/warp.cuh"

namespace pop::exercise {

__global__ void four_bits_kernel(unsigned* words,       // [groups, 8]
                                 float* scales,         // [groups]
                                 const float* weights,  // [groups, 64]
                                 int64_t groups) {
  // TODO: load this thread's eight weights, and find their group's scale.
  // TODO: round them and pack them. Write the word, and once for each group the scale.
}

void to_four_bits(Context&, Tensor words, Tensor scales, Tensor weights) {
  four_bits_kernel<<<blocks_for(words.count(), 128), 128>>>(words.as<unsigned>(), scales.floats(),
                                                            weights.floats(), scales.count());
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
