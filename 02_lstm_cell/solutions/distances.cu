// The naive matmul, with a squared difference in place of each product.
#include "common/context.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::exercise {

__global__ void distances_kernel(float* out, const float* a, const float* b, int64_t m, int64_t n,
                                 int64_t k) {
  const int64_t i = blockIdx.y * int64_t{blockDim.y} + threadIdx.y;
  const int64_t j = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (i >= m || j >= n) return;

  float sum = 0;
  for (int64_t p = 0; p < k; ++p) {
    const float difference = a[i * k + p] - b[j * k + p];
    sum += difference * difference;
  }
  out[i * n + j] = sum;
}

void distances(Context&,
               Tensor out,  // [m, n]
               Tensor a,    // [m, k]
               Tensor b) {  // [n, k]
  const int64_t m = a.size(0), n = b.size(0), k = a.size(1);
  const dim3 block(16, 16);
  const dim3 grid(blocks_for(n, block.x), blocks_for(m, block.y));
  distances_kernel<<<grid, block>>>(out.floats(), a.floats(), b.floats(), m, n, k);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
