// 02-distances: Every word against every other
//
// To find each vector's nearest neighbours, take the squared distance from every row of a to every
// row of b:
//
//   out[i, j] = the sum over p of (a[i, p] - b[j, p])²
//
// All three lie row after row, with no gaps. Subtract before you square: multiplied out, the terms
// for two close vectors far from zero cancel, and leave only rounding.
//
// Read: docs/02_lstm_cell/4-matrix-product.md#many-weighted-sums-at-once
#include "common/context.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::exercise {

// TODO: write the kernel.

void distances(Context&,
               Tensor out,  // [m, n]
               Tensor a,    // [m, k]
               Tensor b) {  // [n, k]
  const int64_t m = a.size(0), n = b.size(0), k = a.size(1);
  // TODO: launch it.
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
