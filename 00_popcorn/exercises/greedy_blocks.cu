// 00-greedy-blocks: Four small blocks fill an SM
//
// A moving average:  out[i] = (in[i] + in[i + 1] + ... + in[i + window - 1]) / window
//
// The window is nearly always short, but may have up to 11,000 floats. The result is right and
// every access is coalesced. Yet with a window of 5, the GPU's memory is idle most of the time.
//
// TODO: raise the occupancy, until the predicted time is within the budget.
// Read: docs/00_popcorn/occupancy.md#when-it-matters
// Needs: sm_75, which the emulator imitates
#include "common/context.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::exercise {

constexpr int threads = 64;

// A block makes `threads` outputs, from a tile of the inputs that they need.
__global__ void smooth_kernel(float* out,       // [n]
                              const float* in,  // [n + window - 1]
                              int64_t n, int window) {
  __shared__ float tile[12000];  // enough for any window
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
  smooth_kernel<<<blocks_for(n, threads), threads>>>(out.floats(), in.floats(), n, window);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
