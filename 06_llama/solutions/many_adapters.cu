// All that passes from A to B is `rank` numbers, so they stay in shared memory. A's rows are long,
// and get a warp each. B's are short, and get a thread.
#include "common/context.hpp"
#include "common/gpu/cuda.cuh"
#include "common/gpu/warp.cuh"

namespace pop::exercise {

__global__ void adapters_kernel(float* out,         // [texts, outputs]
                                const float* in,    // [texts, inputs]
                                const float* a,     // [adapters, rank, inputs]
                                const float* b,     // [adapters, outputs, rank]
                                const int* chosen,  // [texts]
                                int inputs, int outputs, int rank) {
  const int64_t text = blockIdx.x;
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32, warps = blockDim.x / 32;

  const int64_t adapter = chosen[text];
  if (adapter < 0) return;  // the whole block does, so nobody waits at the barrier

  __shared__ float low[32];
  for (int r = warp; r < rank; r += warps) {
    const float* row = a + (adapter * rank + r) * inputs;
    float sum = 0;
    for (int i = lane; i < inputs; i += warpSize) sum += row[i] * in[text * inputs + i];
    sum = warp_sum(sum);
    if (lane == 0) low[r] = sum;
  }
  __syncthreads();

  for (int o = threadIdx.x; o < outputs; o += blockDim.x) {
    const float* row = b + (adapter * outputs + o) * rank;
    float sum = 0;
    for (int r = 0; r < rank; ++r) sum += row[r] * low[r];
    out[text * outputs + o] += sum;
  }
}

void add_adapters(Context&, Tensor out, Tensor in, Tensor a, Tensor b, Tensor chosen) {
  adapters_kernel<<<out.size(0), 256>>>(out.floats(), in.floats(), a.floats(), b.floats(),
                                        chosen.ints(), in.size(1), out.size(1), a.size(1));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
