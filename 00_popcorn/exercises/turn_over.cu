// 00-turn-over: Right on one GPU, wrong on another
//
// This kernel reverses the corn in place, so that the first element becomes the last. On a GPU it
// is often right for a small bag, and scrambles a large one differently each time.
//
// TODO: find the bug and fix it. No second array is needed.
// Read: docs/00_popcorn/4-weak-points.md#threads-that-must-agree
#include "common/context.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::exercise {

__global__ void turn_over_kernel(float* corn, int64_t n) {
  const int64_t i = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (i >= n) return;
  const float mine = corn[i];
  corn[n - 1 - i] = mine;
}

void turn_over(Context&, Tensor corn) {
  const int64_t n = corn.count();
  turn_over_kernel<<<blocks_for(n, 128), 128>>>(corn.floats(), n);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
