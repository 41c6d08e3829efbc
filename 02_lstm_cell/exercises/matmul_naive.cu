// 02-naive-product: Multiply two matrices
//
// The operation in which a neural network spends its life:
//
//   out(row, column) = a(row, 0) * b(0, column) + a(row, 1) * b(1, column) + ...
//
// and then plus(row, column) is added, unless plus.data is null. `plus` may be `out` itself.
//
// A matrix may be a transposed view, so always reach an element as in a(row, i). Its sizes are
// a.rows and a.columns, and out.has(row, column) says whether an element exists. The grid has two
// dimensions, with one thread for each element of out.
//
// The chapter prints this kernel, so write it from the CPU's loop before you look. Its variation,
// 02-distances, is printed nowhere.
//
// Read: docs/02_lstm_cell/4-matrix-product.md#many-weighted-sums-at-once
//       docs/02_lstm_cell/4-matrix-product.md#how-a-matrix-lies-in-memory
#include "02_lstm_cell/matmul.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::gpu {

__global__ void matmul_naive_kernel(Matrix out,  // [m, n]
                                    Matrix a,    // [m, k]
                                    Matrix b,    // [k, n]
                                    Matrix plus) {
  // TODO: find this thread's row and column. The launch tells which of x and y is which.
  // TODO: work out that element.
}

void matmul_naive(Context&, Tensor out, Tensor a, Tensor b, Tensor plus) {
  const dim3 block(16, 16);
  const dim3 grid(blocks_for(out.size(1), block.x), blocks_for(out.size(0), block.y));
  matmul_naive_kernel<<<grid, block>>>(as_matrix(out), as_matrix(a), as_matrix(b), as_matrix(plus));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
