// With 48,000 bytes each, four blocks of two warps filled an SM: 8 warps of 64. A block that takes
// only the shared memory that it needs leaves room for all 64.
#include "common/context.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::exercise {

constexpr int threads = 256;

// A block makes `threads` outputs, from a tile of the inputs that they need.
__global__ void smooth_kernel(float* out,       // [n]
                              const float* in,  // [n + window - 1]
                              int64_t n, int window) {
  extern __shared__ float tile[];
  const int64_t first = blockIdx.x * int64_t{threads};
  for (int i = threadIdx.x; i < threads + window - 1; i += threads) {
    if (first + i < n + window - 1) tile[i] = in[first + i];
  }
  __syncthreads();

  if (first + threadIdx.x >= n) return;
  float sum = 0;
  for (int i = 0; i < window; ++i) sum += tile[threadIdx.x + i];
  out[first + threadIdx.x] = sum / window;
}

void smooth(Context&, Tensor out, Tensor in, int window) {
  const int64_t n = out.count();
  const int bytes = (threads + window - 1) * sizeof(float);
  smooth_kernel<<<blocks_for(n, threads), threads, bytes>>>(out.floats(), in.floats(), n, window);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
