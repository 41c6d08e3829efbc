// 06-one-token: A quarter of the bytes, fetched eight times
//
// To decode one token, a linear layer multiplies a matrix by one vector. Here both are in 8 bits,
// with a scale for each group of 64. A quad is an int that holds four neighbouring numbers, and
// __dp4a(a, b, sum) adds the dot product of two quads to a sum.
//
// The weights lie row by row, as in a file. So the lanes of a warp read 32 different rows, and each
// uses 4 bytes of the 32 in its sector. The course cures that by storing its weights in another
// order. You may not, and must share out the work in another way.
//
// TODO: coalesce the loads of the weights.
// Read: docs/06_llama/9-int8.md#a-matmul-in-integers
//       docs/06_llama/7-chat.md#prefill-against-decode
#include "common/context.hpp"
#include "common/gpu/cuda.cuh"
#include "common/gpu/warp.cuh"

namespace pop::exercise {

constexpr int group_quads = 64 / 4;

// One thread per output.
__global__ void one_token_kernel(float* out,             // [outputs]
                                 const int* w,           // [outputs, quads]
                                 const float* w_scales,  // [outputs, quads / group_quads]
                                 const int* x,           // [quads]
                                 const float* x_scales,  // [quads / group_quads]
                                 int64_t outputs, int quads) {
  const int64_t row = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (row >= outputs) return;

  const int groups = quads / group_quads;
  float total = 0;
  for (int group = 0; group < groups; ++group) {
    int dot = 0;
    for (int i = group * group_quads; i < (group + 1) * group_quads; ++i) {
      dot = __dp4a(w[row * quads + i], x[i], dot);
    }
    total += dot * w_scales[row * groups + group] * x_scales[group];
  }
  out[row] = total;
}

void multiply_one_token(Context&, Tensor out, Tensor w, Tensor w_scales, Tensor x,
                        Tensor x_scales) {
  one_token_kernel<<<blocks_for(out.count(), 128), 128>>>(
      out.floats(), w.ints(), w_scales.floats(), x.ints(), x_scales.floats(), w.size(0), w.size(1));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
