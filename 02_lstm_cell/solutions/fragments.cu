// The whole layout follows from two numbers: the lane's group of four, and its place in that group.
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
  const int r = lane / 4, c = 2 * (lane % 4);
  const auto along = [&](int i, int k) { return pack_bf16(a[16 * i + k], a[16 * i + k + 1]); };
  const auto down = [&](int k, int j) { return pack_bf16(b[8 * k + j], b[8 * (k + 1) + j]); };
  const uint32_t from_a[4] = {along(r, c), along(r + 8, c), along(r, c + 8), along(r + 8, c + 8)};

  float sums[4] = {};
  mma_16x8x16(sums, from_a, down(c, r), down(c + 8, r));
  out[8 * r + c] = sums[0];
  out[8 * r + c + 1] = sums[1];
  out[8 * (r + 8) + c] = sums[2];
  out[8 * (r + 8) + c + 1] = sums[3];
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
