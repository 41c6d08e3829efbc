#include "05_gpt_mini/layer_norm.hpp"
#include "common/gpu/cuda.cuh"
#include "common/gpu/warp.cuh"

namespace pop::gpu {
namespace {

// [region kernel]
// One warp per row. Each lane adds up every 32nd element, and shuffles give all lanes the total.
// The row is read three times, but only the first reading goes further than the cache.
__global__ void layer_norm_kernel(float* out,           // [rows, width]
                                  float* statistics,    // [rows, 2]
                                  const float* in,      // [rows, width]
                                  const float* weight,  // [width]
                                  const float* bias,    // [width]
                                  int64_t rows, int width) {
  const int64_t row = blockIdx.x * int64_t{blockDim.y} + threadIdx.y;
  if (row >= rows) return;
  const float* x = in + row * width;

  float sum = 0;
  for (int i = threadIdx.x; i < width; i += warpSize) sum += x[i];
  const float mean = warp_sum(sum) / width;

  float squares = 0;
  for (int i = threadIdx.x; i < width; i += warpSize) squares += (x[i] - mean) * (x[i] - mean);
  const float rstd = 1 / sqrtf(warp_sum(squares) / width + norm_epsilon);

  for (int i = threadIdx.x; i < width; i += warpSize) {
    out[row * width + i] = (x[i] - mean) * rstd * weight[i] + bias[i];
  }
  if (threadIdx.x == 0) {
    statistics[2 * row] = mean;
    statistics[2 * row + 1] = rstd;
  }
}
// [endregion]

}  // namespace

void layer_norm(Context&, Tensor out, Tensor statistics, Tensor in, Tensor weight, Tensor bias) {
  const dim3 block(32, 8);
  layer_norm_kernel<<<blocks_for(in.size(0), block.y), block>>>(
      out.floats(), statistics.floats(), in.floats(), weight.floats(), bias.floats(), in.size(0),
      in.size(1));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
