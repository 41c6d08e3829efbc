// 06-rope: Rotate as the real models do
//
// 04-rotary paired neighbours. Published weights pair number i of a head with number i + half, and
// the angles come from a table. For a token at place t of its sequence, in every head:
//
//   cosine, sine = table[t][i], table[t][i + half]
//   a, b         = head[i], head[i + half]
//
//   head[i]        = a * cosine - b * sine
//   head[i + half] = a * sine + b * cosine
//
// The launch has a thread for each of the `pairs` pairs of x. The chapter prints this kernel, so
// write it from the CPU's loop before you look. Its variation, 06-shift-keys, is printed nowhere.
//
// Read: docs/06_llama/2-rope.md#one-pair
//       docs/06_llama/2-rope.md#on-the-cpu
#include "06_llama/rope.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::gpu {
namespace {

__global__ void rope_kernel(float* x,            // [batch, length, heads, 2 * half]
                            const float* table,  // [length, 2 * half]
                            int64_t pairs, int length, int heads, int half) {
  // TODO: find this thread's head, its i and its t. Then rotate its pair, in place.
}

}  // namespace

void rope(Context&, Tensor x, Tensor table) {
  constexpr int threads = 256;
  const int64_t pairs = x.count() / 2;
  rope_kernel<<<blocks_for(pairs, threads), threads>>>(x.floats(), table.floats(), pairs, x.size(1),
                                                       x.size(2), x.size(3) / 2);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
