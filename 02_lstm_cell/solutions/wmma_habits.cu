// A warp stays or leaves as one, since every lane holds a part of each fragment. And a stride
// belongs to the matrix that it is used on.
#include <cuda_fp16.h>
#include <mma.h>

#include "common/context.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::exercise {

namespace wmma = nvcuda::wmma;

constexpr int warps = 2;

// A warp for each tile of 16 × 16, whose corner is (top, left).
__global__ void wmma_matmul_kernel(float* out, const __half* a, const __half* b, int m, int n,
                                   int k) {
  const int64_t top = 16 * blockIdx.y, left = 16 * (blockIdx.x * warps + threadIdx.x / 32);
  if (top >= m || left >= n) return;

  wmma::fragment<wmma::matrix_a, 16, 16, 16, __half, wmma::row_major> from_a;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, __half, wmma::row_major> from_b;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sums;
  wmma::fill_fragment(sums, 0.0f);
  for (int64_t first = 0; first < k; first += 16) {
    wmma::load_matrix_sync(from_a, a + top * k + first, k);
    wmma::load_matrix_sync(from_b, b + first * n + left, n);
    wmma::mma_sync(sums, from_a, from_b, sums);
  }
  wmma::store_matrix_sync(out + top * n + left, sums, n, wmma::mem_row_major);
}

void multiply_by_warps(Context&, Tensor out, Tensor a, Tensor b) {
  const int m = a.size(0), k = a.size(1), n = b.size(1);
  const dim3 grid(blocks_for(n, 16 * warps), blocks_for(m, 16));
  wmma_matmul_kernel<<<grid, 32 * warps>>>(out.floats(), a.as<__half>(), b.as<__half>(), m, n, k);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
