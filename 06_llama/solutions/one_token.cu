// A warp shares a row, so its lanes read 128 bytes that lie side by side. A group's scales may
// multiply each part of its sum as well as the whole.
#include "common/context.hpp"
#include "common/gpu/cuda.cuh"
#include "common/gpu/warp.cuh"

namespace pop::exercise {

constexpr int group_quads = 64 / 4;

// One warp per output.
__global__ void one_token_kernel(float* out,             // [outputs]
                                 const int* w,           // [outputs, quads]
                                 const float* w_scales,  // [outputs, quads / group_quads]
                                 const int* x,           // [quads]
                                 const float* x_scales,  // [quads / group_quads]
                                 int64_t outputs, int quads) {
  const int64_t row = blockIdx.x * int64_t{blockDim.y} + threadIdx.y;
  if (row >= outputs) return;

  const int groups = quads / group_quads;
  float total = 0;
  for (int i = threadIdx.x; i < quads; i += warpSize) {
    const int group = i / group_quads, dot = __dp4a(w[row * quads + i], x[i], 0);
    total += dot * w_scales[row * groups + group] * x_scales[group];
  }
  total = warp_sum(total);
  if (threadIdx.x == 0) out[row] = total;
}

void multiply_one_token(Context&, Tensor out, Tensor w, Tensor w_scales, Tensor x,
                        Tensor x_scales) {
  one_token_kernel<<<blocks_for(out.count(), 8), dim3(32, 8)>>>(
      out.floats(), w.ints(), w_scales.floats(), x.ints(), x_scales.floats(), w.size(0), w.size(1));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
