#include "06_llama/rope.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::gpu {
namespace {

// [region kernel]
// One thread per pair. It reads both of its numbers before it writes either, and no other thread
// touches them, so it can work in place. Neighbouring lanes take neighbouring pairs.
__global__ void rope_kernel(float* x,            // [batch, length, heads, 2 * half]
                            const float* table,  // [length, 2 * half]
                            int64_t pairs, int length, int heads, int half) {
  const int64_t pair = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (pair >= pairs) return;
  const int64_t head = pair / half, t = head / heads % length;  // `head` counts through all of x
  const int i = pair % half;

  const float cosine = table[t * 2 * half + i], sine = table[t * 2 * half + i + half];
  float* numbers = x + head * 2 * half;
  const float a = numbers[i], b = numbers[i + half];
  numbers[i] = a * cosine - b * sine;
  numbers[i + half] = a * sine + b * cosine;
}
// [endregion]

}  // namespace

void rope(Context&, Tensor x, Tensor table) {
  constexpr int threads = 256;
  const int64_t pairs = x.count() / 2;
  rope_kernel<<<blocks_for(pairs, threads), threads>>>(x.floats(), table.floats(), pairs, x.size(1),
                                                       x.size(2), x.size(3) / 2);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
