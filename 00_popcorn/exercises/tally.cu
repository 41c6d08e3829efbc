// 00-tally: Count the popped corn
//
// total[0] = the number of i with corn[i] >= threshold
//
// Thousands of threads must agree on one number. Let each block count in its shared memory, and
// then let one of its threads add that count to the total.
//
// The chapter prints this kernel, so write it from the CPU's loop before you look. Its variation,
// 00-weigh, is printed nowhere.
//
// Read: docs/00_popcorn/4-weak-points.md#threads-that-must-agree
#include "00_popcorn/tally.hpp"
#include "common/buffer.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::gpu {

__global__ void tally_kernel(int* total, const float* corn, int64_t n, float threshold) {
  // TODO: declare a __shared__ counter, and let one thread set it to 0.
  // TODO: let each thread whose corn has popped add 1 to it.
  // TODO: let one thread add it to the total. Where must threads wait for one another?
}

void tally(Context&, Tensor total, Tensor corn, float threshold) {
  const int64_t n = corn.count();
  zero(total);
  tally_kernel<<<blocks_for(n, 256), 256>>>(total.ints(), corn.floats(), n, threshold);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
