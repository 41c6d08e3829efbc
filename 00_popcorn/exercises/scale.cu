// 00-scale: Pop the corn
//
// Your first kernel. The launch below starts one thread for each kernel of corn, and a few more to
// fill the last block. Make each thread multiply its own element by `factor`.
//
// Save the file, and check it with: ./course check 00-scale
//
// The chapter prints this kernel, so write it from the CPU's loop before you look. Its variation,
// 00-butter, is printed nowhere.
//
// Read: docs/00_popcorn/1-first-kernel.md#one-at-a-time
#include "00_popcorn/scale.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::gpu {

__global__ void scale_kernel(float* corn, int64_t n, float factor) {
  // TODO: work out this thread's i from blockIdx.x, blockDim.x and threadIdx.x.
  // TODO: if there is an element i, multiply it by factor.
}

void scale(Context&, Tensor corn, float factor, int block_size) {
  const int64_t n = corn.count();
  scale_kernel<<<blocks_for(n, block_size), block_size>>>(corn.floats(), n, factor);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
