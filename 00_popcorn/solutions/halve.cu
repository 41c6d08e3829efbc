// Four outputs are one float4, and their eight inputs are two.
#include "common/context.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::exercise {

// One thread for every four outputs.
__global__ void halve_kernel(float* out,       // [n]
                             const float* in,  // [2n]
                             int64_t n) {
  const int64_t i = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  const int64_t first = 4 * i;
  if (first + 4 <= n) {
    const float4* wide = reinterpret_cast<const float4*>(in);
    const float4 a = wide[2 * i], b = wide[2 * i + 1];
    reinterpret_cast<float4*>(out)[i] =
        make_float4((a.x + a.y) / 2, (a.z + a.w) / 2, (b.x + b.y) / 2, (b.z + b.w) / 2);
  } else {
    for (int64_t j = first; j < n; ++j) out[j] = (in[2 * j] + in[2 * j + 1]) / 2;
  }
}

void halve(Context&, Tensor out, Tensor in) {
  const int64_t n = out.count();
  halve_kernel<<<blocks_for(n, 4 * 256), 256>>>(out.floats(), in.floats(), n);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
