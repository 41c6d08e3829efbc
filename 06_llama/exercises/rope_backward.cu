// 06-rope-backward: And back again
//
// The forward pass turned each pair (a, b) into
//
//   a' = a * cosine - b * sine
//   b' = a * sine + b * cosine
//
// d_x holds the gradients of a' and b'. Work out those of a and b, and put them in their place. The
// pairs, the table and the launch are those of 06-rope.
//
// Read: docs/06_llama/2-rope.md#the-backward-pass
//       docs/06_llama/2-rope.md#on-the-cpu
#include "06_llama/rope.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::gpu {
namespace {

__global__ void rope_backward_kernel(float* d_x,          // [batch, length, heads, 2 * half]
                                     const float* table,  // [length, 2 * half]
                                     int64_t pairs, int length, int heads, int half) {
  // TODO: one pair for each thread.
}

}  // namespace

void rope_backward(Context&, Tensor d_x, Tensor table) {
  constexpr int threads = 256;
  const int64_t pairs = d_x.count() / 2;
  rope_backward_kernel<<<blocks_for(pairs, threads), threads>>>(
      d_x.floats(), table.floats(), pairs, d_x.size(1), d_x.size(2), d_x.size(3) / 2);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
