// 02-wmma-gram: A first matmul on tensor cores
//
// The dot product of every row with every other, which is x times its own transpose:
//
//   out[i, j] = x[i, 0] * x[j, 0] + ... + x[i, k - 1] * x[j, k - 1]
//
// Use wmma, and make no transposed copy. x is in fp16, and m and k are multiples of 16.
//
// Read: docs/02_lstm_cell/fragments.md#wmma
// Needs: sm_75, which the emulator imitates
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

  // TODO: declare the fragments, add up the tile along k, and store it.
}

void gram(Context&, Tensor out, Tensor x) {
  const int m = x.size(0), k = x.size(1);
  const dim3 grid(blocks_for(m, 16 * warps), m / 16);
  gram_kernel<<<grid, 32 * warps>>>(out.floats(), x.as<__half>(), m, k);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
