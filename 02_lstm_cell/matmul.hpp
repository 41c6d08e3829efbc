// The matrix product, where a neural network spends nearly all of its arithmetic:
//
//   out[i, j] = a[i, 0] * b[0, j] + ... + a[i, k - 1] * b[k - 1, j] + plus[i, j]
//
//   out   [m, n]   its rows are contiguous; it may not overlap a or b
//   a     [m, k]   views whose rows or whose columns are contiguous, so that x.transposed() and
//   b     [k, n]   x.slice(...) serve as they are, without a copy
//   plus  left out; or a bias [n], added to every row; or a matrix [m, n] with contiguous rows.
//         Pass `out` itself to accumulate.
//
// Everything is f32, but on the fast GPU path a and b may both be bf16. The sums are then still
// made in f32, and out may have either type. A matrix `plus` has the type of out; a bias has that
// of out or of a.
#pragma once

#include "common/versions.hpp"

namespace pop {

void matmul(Context& context, Tensor out, Tensor a, Tensor b, Tensor plus = {});

using Matmul = decltype(matmul);
const Versions<Matmul>& matmul_versions();

namespace cpu {
Matmul matmul;
}
namespace gpu {
Matmul matmul_naive, matmul_tiled;
}
namespace fast {
Matmul matmul_packed, matmul_blas, matmul_blas_in_bands, matmul_few_rows;  // CPU
Matmul matmul_registers, matmul_wide, matmul_async;                        // f32
Matmul matmul_tensor_cores;                                                // bf16
Matmul matmul_wgmma, matmul_producer, matmul_persistent, matmul_clusters;  // bf16 on Hopper
Matmul matmul_cublaslt, matmul_naive_bf16;

// Whether the card and the tensors suit hopper::multiply in fast/matmul_hopper_persistent.cuh.
Accepts<Matmul> fits_hopper;
}  // namespace fast

}  // namespace pop
