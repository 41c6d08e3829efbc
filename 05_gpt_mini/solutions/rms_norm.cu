// Layer norm's gradient without its shift: d_in = r * (d_unit - unit * average(d_unit * unit)).
#include "05_gpt_mini/layer_norm.hpp"
#include "common/gpu/cuda.cuh"
#include "common/gpu/warp.cuh"

namespace pop::exercise {

__global__ void rms_norm_kernel(float* out,           // [rows, width]
                                float* d_in,          // [rows, width]
                                const float* d_out,   // [rows, width]
                                const float* in,      // [rows, width]
                                const float* weight,  // [width]
                                int64_t rows, int width) {
  const int64_t row = blockIdx.x * int64_t{blockDim.y} + threadIdx.y;
  if (row >= rows) return;

  const float *x = in + row * width, *d_y = d_out + row * width;
  float squares = 0, along = 0;
  for (int i = threadIdx.x; i < width; i += warpSize) {
    squares += x[i] * x[i];
    along += d_y[i] * weight[i] * x[i];
  }
  const float r = 1 / sqrtf(warp_sum(squares) / width + norm_epsilon);
  const float stretch = warp_sum(along) * r / width;

  for (int i = threadIdx.x; i < width; i += warpSize) {
    const float unit = x[i] * r;
    out[row * width + i] = unit * weight[i];
    d_in[row * width + i] = r * (d_y[i] * weight[i] - unit * stretch);
  }
}

void rms_norm_both_ways(Context&, Tensor out, Tensor d_in, Tensor d_out, Tensor in, Tensor weight) {
  const dim3 block(32, 8);
  rms_norm_kernel<<<blocks_for(in.size(0), block.y), block>>>(
      out.floats(), d_in.floats(), d_out.floats(), in.floats(), weight.floats(), in.size(0),
      in.size(1));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
