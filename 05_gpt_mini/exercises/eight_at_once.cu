// 05-eight-at-once: Half the bytes, and no faster
//
// Squared ReLU, an activation function, in bf16:  out[i] = max(in[i], 0)²
//
// It moves half the bytes of the same kernel in fp32, and takes nearly as long. Both arrays start
// at a multiple of 16 bytes, and n is any number.
//
// TODO: use one load and one store for every eight numbers, and a few single ones for the tail.
// Read: docs/05_gpt_mini/rounding.md#sixteen-bytes-at-a-time
// Needs: sm_75, which the emulator imitates
#include "common/context.hpp"
#include "common/gpu/packed.cuh"

namespace pop::exercise {

using namespace fast;

constexpr int threads = 128;

__device__ float squared_relu_of(float x) { return x > 0 ? x * x : 0; }

__global__ void squared_relu_kernel(bf16* out, const bf16* in, int64_t n) {
  const int64_t i = blockIdx.x * int64_t{threads} + threadIdx.x;
  if (i < n) out[i] = __float2bfloat16(squared_relu_of(__bfloat162float(in[i])));
}

void squared_relu(Context&, Tensor out, Tensor in) {
  const int64_t n = in.count();
  squared_relu_kernel<<<blocks_for(n, threads), threads>>>(out.as<bf16>(), in.as<bf16>(), n);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
