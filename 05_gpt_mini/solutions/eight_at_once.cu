// Memory is kept busy by the bytes that are on their way, so shorter numbers need wider loads.
#include "common/context.hpp"
#include "common/gpu/packed.cuh"

namespace pop::exercise {

using namespace fast;

constexpr int threads = 128;

__device__ float squared_relu_of(float x) { return x > 0 ? x * x : 0; }

__global__ void squared_relu_kernel(bf16* out, const bf16* in, int64_t n) {
  const int64_t i = blockIdx.x * int64_t{threads} + threadIdx.x;
  const int64_t first = 8 * i;
  if (first + 8 <= n) {
    auto values = Packed128<bf16>::load(in + first).floats();
#pragma unroll
    for (int j = 0; j < 8; ++j) values[j] = squared_relu_of(values[j]);
    Packed128<bf16>::of(values).store(out + first);
  } else {
    for (int64_t j = first; j < n; ++j) {
      out[j] = __float2bfloat16(squared_relu_of(__bfloat162float(in[j])));
    }
  }
}

void squared_relu(Context&, Tensor out, Tensor in) {
  const int64_t n = in.count();
  squared_relu_kernel<<<blocks_for(n, 8 * threads), threads>>>(out.as<bf16>(), in.as<bf16>(), n);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
