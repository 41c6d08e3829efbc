// 02-fragments: Deal the numbers to the lanes
//
// Many small matmuls, each of them one instruction:  out[p] = a[p] * b[p]
//
// The matrices are floats in global memory. Round them to bf16 with pack_bf16, give each lane its
// fragments, and call mma_16x8x16 of common/gpu/ptx.cuh. Each number may be loaded only once.
//
// Read: docs/02_lstm_cell/fragments.md#the-layout-of-mma
// Needs: sm_80, which the emulator imitates
#include "common/context.hpp"
#include "common/gpu/ptx.cuh"

namespace pop::exercise {

using namespace fast;

constexpr int warps = 4;

// For a whole warp. The matrices are stored by rows.
__device__ void multiply_small(float* out,      // [16, 8]
                               const float* a,  // [16, 16]
                               const float* b,  // [16, 8]
                               int lane) {
  // TODO: pack this lane's four registers of a, and its two of b.
  // TODO: multiply, and store this lane's four sums.
}

__global__ void small_matmuls_kernel(float* out, const float* a, const float* b, int64_t count) {
  const int64_t p = blockIdx.x * int64_t{warps} + threadIdx.x / 32;
  if (p < count) multiply_small(out + 128 * p, a + 256 * p, b + 128 * p, threadIdx.x % 32);
}

void small_matmuls(Context&, Tensor out, Tensor a, Tensor b) {
  const int64_t count = out.size(0);
  const unsigned blocks = blocks_for(count, warps);
  small_matmuls_kernel<<<blocks, 32 * warps>>>(out.floats(), a.floats(), b.floats(), count);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
