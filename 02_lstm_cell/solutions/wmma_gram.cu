// A matrix stored by rows is its own transpose stored by columns, so both factors come straight
// from x.
#include <cuda_fp16.h>
#include <mma.h>

#include "common/context.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::exercise {

namespace wmma = nvcuda::wmma;

constexpr int warps = 2;

// A warp for each tile of 16 × 16, whose corner is (top, left).
__global__ void gram_kernel(float* out,       // [m, m]
                            const __half* x,  // [m, k]
                            int m, int k) {
  const int64_t top = 16 * blockIdx.y, left = 16 * (blockIdx.x * warps + threadIdx.x / 32);
  if (left >= m) return;

  wmma::fragment<wmma::matrix_a, 16, 16, 16, __half, wmma::row_major> a;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, __half, wmma::col_major> b;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sums;
  wmma::fill_fragment(sums, 0.0f);
  for (int first = 0; first < k; first += 16) {
    wmma::load_matrix_sync(a, x + top * k + first, k);
    wmma::load_matrix_sync(b, x + left * k + first, k);
    wmma::mma_sync(sums, a, b, sums);
  }
  wmma::store_matrix_sync(out + top * m + left, sums, m, wmma::mem_row_major);
}

void gram(Context&, Tensor out, Tensor x) {
  const int m = x.size(0), k = x.size(1);
  const dim3 grid(blocks_for(m, 16 * warps), m / 16);
  gram_kernel<<<grid, 32 * warps>>>(out.floats(), x.as<__half>(), m, k);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
