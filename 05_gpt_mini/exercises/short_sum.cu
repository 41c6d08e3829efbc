// 05-short-sum: Too few digits, too little range
//
// The size of each row, as a norm needs it:  out[row] = sqrt(mean of x[row, j]²)
//
// x is in fp16. The results are a little off, more so for long rows. And in the later layers of a
// trained model, where a few activations reach some hundreds, they are infinite.
//
// TODO: find the cause and fix it.
// Read: docs/05_gpt_mini/rounding.md#where-to-widen
// Needs: sm_75, which the emulator imitates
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

  __half sum = __float2half(0);
  for (int j = lane; j < width; j += 32) {
    const __half value = x[row * width + j];
    sum += value * value;
  }
  const float total = warp_sum(__half2float(sum));
  if (lane == 0) out[row] = sqrtf(total / width);
}

void row_sizes(Context&, Tensor out, Tensor x) {
  const int64_t rows = x.size(0);
  const unsigned blocks = blocks_for(rows, warps);
  row_sizes_kernel<<<blocks, 32 * warps>>>(out.floats(), x.as<__half>(), rows, x.size(1));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
