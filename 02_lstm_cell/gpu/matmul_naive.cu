#include "02_lstm_cell/matmul.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::gpu {
namespace {

// [region kernel]
// One thread per element of out. Neighbouring threads take neighbouring columns, so they read one
// element of a together and a stretch of a row of b. Every multiply-add costs two loads.
__global__ void matmul_naive_kernel(Matrix out,  // [m, n]
                                    Matrix a,    // [m, k]
                                    Matrix b,    // [k, n]
                                    Matrix plus) {
  const int64_t row = blockIdx.y * int64_t{blockDim.y} + threadIdx.y;
  const int64_t column = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (!out.has(row, column)) return;

  float sum = 0;
  for (int64_t i = 0; i < a.columns; ++i) sum += a(row, i) * b(i, column);
  out(row, column) = plus.data ? sum + plus(row, column) : sum;
}
// [endregion]

}  // namespace

void matmul_naive(Context&, Tensor out, Tensor a, Tensor b, Tensor plus) {
  const dim3 block(16, 16);
  const dim3 grid(blocks_for(out.size(1), block.x), blocks_for(out.size(0), block.y));
  matmul_naive_kernel<<<grid, block>>>(as_matrix(out), as_matrix(a), as_matrix(b), as_matrix(plus));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
