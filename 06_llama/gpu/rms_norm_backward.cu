#include "06_llama/rms_norm.hpp"
#include "common/gpu/cuda.cuh"
#include "common/gpu/warp.cuh"

namespace pop::gpu {
namespace {

// [region kernel]
// d_in += rrms * (d_unit - unit * average(d_unit * unit))
//
// One warp per row. The weight's gradient is a sum down the columns, to which every warp has
// something to add: hence the atomics.
__global__ void rms_norm_backward_kernel(float* d_in,          // [rows, width]
                                         float* d_weight,      // [width]
                                         const float* d_out,   // [rows, width]
                                         const float* rrms,    // [rows]
                                         const float* in,      // [rows, width]
                                         const float* weight,  // [width]
                                         int64_t rows, int width) {
  const int64_t row = blockIdx.x * int64_t{blockDim.y} + threadIdx.y;
  if (row >= rows) return;
  const float *x = in + row * width, *d_y = d_out + row * width;
  const float scale = rrms[row];

  float stretch = 0;
  for (int i = threadIdx.x; i < width; i += warpSize) stretch += d_y[i] * weight[i] * x[i] * scale;
  stretch = warp_sum(stretch) / width;

  for (int i = threadIdx.x; i < width; i += warpSize) {
    const float gradient = d_y[i], unit = x[i] * scale;
    d_in[row * width + i] += scale * (gradient * weight[i] - unit * stretch);
    atomicAdd(&d_weight[i], gradient * unit);
  }
}
// [endregion]

}  // namespace

void rms_norm_backward(Context&, Tensor d_in, Tensor d_weight, Tensor d_out, Tensor rrms, Tensor in,
                       Tensor weight) {
  const dim3 block(32, 8);
  rms_norm_backward_kernel<<<blocks_for(in.size(0), block.y), block>>>(
      d_in.floats(), d_weight.floats(), d_out.floats(), rrms.floats(), in.floats(), weight.floats(),
      in.size(0), in.size(1));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
