#include "06_llama/rms_norm.hpp"
#include "common/gpu/cuda.cuh"
#include "common/gpu/warp.cuh"

namespace pop::gpu {
namespace {

// [region kernel]
// One warp per row. Each lane adds up every 32nd square, and shuffles give all lanes the total.
// That is one reduction, where layer norm has two.
__global__ void rms_norm_kernel(float* out,           // [rows, width]
                                float* rrms,          // [rows]
                                const float* in,      // [rows, width]
                                const float* weight,  // [width]
                                float epsilon, int64_t rows, int width) {
  const int64_t row = blockIdx.x * int64_t{blockDim.y} + threadIdx.y;
  if (row >= rows) return;
  const float* x = in + row * width;

  float squares = 0;
  for (int i = threadIdx.x; i < width; i += warpSize) squares += x[i] * x[i];
  const float scale = 1 / sqrtf(warp_sum(squares) / width + epsilon);

  for (int i = threadIdx.x; i < width; i += warpSize) {
    out[row * width + i] = x[i] * scale * weight[i];
  }
  if (threadIdx.x == 0) rrms[row] = scale;
}
// [endregion]

}  // namespace

void rms_norm(Context&, Tensor out, Tensor rrms, Tensor in, Tensor weight, float epsilon) {
  const dim3 block(32, 8);
  rms_norm_kernel<<<blocks_for(in.size(0), block.y), block>>>(
      out.floats(), rrms.floats(), in.floats(), weight.floats(), epsilon, in.size(0), in.size(1));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
