// 02-column-sums: The gradient of a bias
//
// A bias is added to every row, so its gradient is a sum over the rows:
//
//   sums[column] += matrix(0, column) + matrix(1, column) + ...
//
// A Matrix knows its .rows and .columns, and matrix(row, column) is an element. The launch starts
// one thread for each column.
//
// Read: docs/02_lstm_cell/4-matrix-product.md#the-backward-pass
#include "02_lstm_cell/matmul.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::gpu {

__global__ void column_sums_kernel(float* sums,      // [n]
                                   Matrix matrix) {  // [m, n]
  // TODO: add up this thread's column, and add that to what `sums` holds already.
}

void add_column_sums(Context&, Tensor sums, Tensor matrix) {
  constexpr int threads = 64;
  column_sums_kernel<<<blocks_for(sums.count(), threads), threads>>>(sums.floats(),
                                                                     as_matrix(matrix));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
