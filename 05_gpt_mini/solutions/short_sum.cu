// Sixteen bits are for storing. The squares and their sum need a float's range and digits.
#include <cuda_fp16.h>

#include "common/context.hpp"
#include "common/gpu/warp.cuh"

namespace pop::exercise {

constexpr int warps = 4;

// A warp for each row.
__global__ void row_sizes_kernel(float* out, const __half* x, int64_t rows, int width) {
  const int64_t row = blockIdx.x * int64_t{warps} + threadIdx.x / 32;
  const int lane = threadIdx.x % 32;
  if (row >= rows) return;

  float sum = 0;
  for (int j = lane; j < width; j += 32) {
    const float value = __half2float(x[row * width + j]);
    sum += value * value;
  }
  const float total = warp_sum(sum);
  if (lane == 0) out[row] = sqrtf(total / width);
}

void row_sizes(Context&, Tensor out, Tensor x) {
  const int64_t rows = x.size(0);
  const unsigned blocks = blocks_for(rows, warps);
  row_sizes_kernel<<<blocks, 32 * warps>>>(out.floats(), x.as<__half>(), rows, x.size(1));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
