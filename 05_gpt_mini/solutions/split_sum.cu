// An epilogue needs the finished sum. When that is split among blocks, it exists only after the
// launch.
#include "common/buffer.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::exercise {

constexpr int threads = 64, part = 64;

// A thread adds up `part` terms of one output. blockIdx.y says which.
__global__ void split_layer_kernel(float* out, const float* x, const float* w, int k, int n) {
  const int j = blockIdx.x * threads + threadIdx.x;
  if (j >= n) return;

  const int first = blockIdx.y * part, end = min(first + part, k);
  float sum = 0;
  for (int i = first; i < end; ++i) sum += x[i] * w[i * int64_t{n} + j];
  atomicAdd(&out[j], sum);
}

__global__ void finish_kernel(float* out, const float* bias, int n) {
  const int j = blockIdx.x * threads + threadIdx.x;
  if (j < n) out[j] = fmaxf(out[j] + bias[j], 0);
}

void split_layer(Context&, Tensor out, Tensor x, Tensor w, Tensor bias) {
  const int k = w.size(0), n = w.size(1);
  const dim3 grid(blocks_for(n, threads), blocks_for(k, part));
  zero(out);
  split_layer_kernel<<<grid, threads>>>(out.floats(), x.floats(), w.floats(), k, n);
  finish_kernel<<<grid.x, threads>>>(out.floats(), bias.floats(), n);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
