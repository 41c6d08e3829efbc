#include "06_llama/rope.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::gpu {
namespace {

// [region kernel]
// d_a, d_b = d_a cos(angle) + d_b sin(angle),  d_b cos(angle) - d_a sin(angle)
//
// One thread per pair, as in the forward pass.
__global__ void rope_backward_kernel(float* d_x,          // [batch, length, heads, 2 * half]
                                     const float* table,  // [length, 2 * half]
                                     int64_t pairs, int length, int heads, int half) {
  const int64_t pair = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (pair >= pairs) return;
  const int64_t head = pair / half, t = head / heads % length;
  const int i = pair % half;

  const float cosine = table[t * 2 * half + i], sine = table[t * 2 * half + i + half];
  float* gradients = d_x + head * 2 * half;
  const float d_a = gradients[i], d_b = gradients[i + half];
  gradients[i] = d_a * cosine + d_b * sine;
  gradients[i + half] = d_b * cosine - d_a * sine;
}
// [endregion]

}  // namespace

void rope_backward(Context&, Tensor d_x, Tensor table) {
  constexpr int threads = 256;
  const int64_t pairs = d_x.count() / 2;
  rope_backward_kernel<<<blocks_for(pairs, threads), threads>>>(
      d_x.floats(), table.floats(), pairs, d_x.size(1), d_x.size(2), d_x.size(3) / 2);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
