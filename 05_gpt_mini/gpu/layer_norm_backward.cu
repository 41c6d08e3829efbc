#include "05_gpt_mini/layer_norm.hpp"
#include "common/gpu/cuda.cuh"
#include "common/gpu/warp.cuh"

namespace pop::gpu {
namespace {

// [region kernel]
// d_in += rstd * (d_unit - average(d_unit) - unit * average(d_unit * unit))
//
// One warp per row, as in the forward pass. The parameters' gradients are sums down the columns,
// to which every warp has something to add: hence the atomics.
__global__ void layer_norm_backward_kernel(float* d_in,              // [rows, width]
                                           float* d_weight,          // [width]
                                           float* d_bias,            // [width]
                                           const float* d_out,       // [rows, width]
                                           const float* statistics,  // [rows, 2]
                                           const float* in,          // [rows, width]
                                           const float* weight,      // [width]
                                           int64_t rows, int width) {
  const int64_t row = blockIdx.x * int64_t{blockDim.y} + threadIdx.y;
  if (row >= rows) return;
  const float *x = in + row * width, *d_y = d_out + row * width;
  const float mean = statistics[2 * row], rstd = statistics[2 * row + 1];

  float shift = 0, stretch = 0;
  for (int i = threadIdx.x; i < width; i += warpSize) {
    const float unit = (x[i] - mean) * rstd, d_unit = d_y[i] * weight[i];
    shift += d_unit;
    stretch += d_unit * unit;
  }
  shift = warp_sum(shift) / width;
  stretch = warp_sum(stretch) / width;

  for (int i = threadIdx.x; i < width; i += warpSize) {
    const float gradient = d_y[i];
    const float unit = (x[i] - mean) * rstd, d_unit = gradient * weight[i];
    d_in[row * width + i] += rstd * (d_unit - shift - unit * stretch);
    atomicAdd(&d_weight[i], gradient * unit);
    atomicAdd(&d_bias[i], gradient);
  }
}
// [endregion]

}  // namespace

void layer_norm_backward(Context&, Tensor d_in, Tensor d_weight, Tensor d_bias, Tensor d_out,
                         Tensor statistics, Tensor in, Tensor weight) {
  const dim3 block(32, 8);
  layer_norm_backward_kernel<<<blocks_for(in.size(0), block.y), block>>>(
      d_in.floats(), d_weight.floats(), d_bias.floats(), d_out.floats(), statistics.floats(),
      in.floats(), weight.floats(), in.size(0), in.size(1));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
