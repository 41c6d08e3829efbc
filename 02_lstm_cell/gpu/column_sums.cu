#include "02_lstm_cell/matmul.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::gpu {
namespace {

// [region kernel]
// One thread per column. A warp goes down 32 neighbouring columns, so its loads are coalesced.
__global__ void column_sums_kernel(float* sums,      // [n]
                                   Matrix matrix) {  // [m, n]
  const int64_t column = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (column >= matrix.columns) return;

  float sum = 0;
  for (int64_t row = 0; row < matrix.rows; ++row) sum += matrix(row, column);
  sums[column] += sum;
}
// [endregion]

}  // namespace

void add_column_sums(Context&, Tensor sums, Tensor matrix) {
  constexpr int threads = 64;  // there are few columns: small blocks reach more SMs
  const unsigned blocks = blocks_for(sums.count(), threads);
  column_sums_kernel<<<blocks, threads>>>(sums.floats(), as_matrix(matrix));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
