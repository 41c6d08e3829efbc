// Each thread owns one element of X, A and B. A matmul reads whole rows and columns, so it waits
// until they are written. The new X waits in a register until all threads have read the old one.
#include "06_llama/muon/muon.hpp"
#include "common/gpu/cuda.cuh"
#include "common/gpu/warp.cuh"

namespace pop::exercise {

constexpr int tile = 16;

__global__ void newton_schulz_kernel(float* out,              // [matrices, rows, columns]
                                     const float* gradients,  // [matrices, rows, columns]
                                     int rows, int columns) {
  __shared__ float x[tile][tile], a[tile][tile], b[tile][tile];
  const int row = threadIdx.x / tile, column = threadIdx.x % tile;
  const bool inside = row < rows && column < columns;
  const int64_t at = (blockIdx.x * int64_t{rows} + row) * columns + column;

  const float gradient = inside ? gradients[at] : 0;
  float element = gradient / (sqrtf(block_sum(gradient * gradient)) + muon_epsilon);

  for (int step = 0; step < newton_schulz_steps; ++step) {
    x[row][column] = element;
    __syncthreads();

    float gram = 0;
    for (int k = 0; k < tile; ++k) gram += x[row][k] * x[column][k];
    a[row][column] = gram;
    __syncthreads();

    float square = 0;
    for (int k = 0; k < tile; ++k) square += a[row][k] * a[k][column];
    b[row][column] = (row == column ? muon_a : 0) + muon_b * gram + muon_c * square;
    __syncthreads();

    element = 0;
    for (int k = 0; k < tile; ++k) element += b[row][k] * x[k][column];
    __syncthreads();  // nobody overwrites x until all have read it
  }
  if (inside) out[at] = element;
}

void orthogonalise_each(Context&, Tensor out, Tensor gradients) {
  newton_schulz_kernel<<<out.size(0), tile * tile>>>(out.floats(), gradients.floats(), out.size(1),
                                                     out.size(2));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
