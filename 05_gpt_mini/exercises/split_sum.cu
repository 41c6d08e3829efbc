// 05-split-sum: An epilogue that comes too early
//
// A layer for one token:  out[j] = max(x[0] * w[0, j] + ... + x[k - 1] * w[k - 1, j] + bias[j], 0)
//
// One token has too few outputs to fill a GPU, so each sum is split among several blocks. The bias
// and ReLU were fused into the kernel before that was done. It is still right up to k = 64.
//
// TODO: make it right for any k, and keep the split.
// Read: docs/05_gpt_mini/epilogues.md#what-an-epilogue-cannot-do
// Needs: sm_75, which the emulator imitates
#include "common/buffer.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::exercise {

constexpr int threads = 64, part = 64;

// A thread adds up `part` terms of one output. blockIdx.y says which.
__global__ void split_layer_kernel(float* out, const float* x, const float* w, const float* bias,
                                   int k, int n) {
  const int j = blockIdx.x * threads + threadIdx.x;
  if (j >= n) return;

  const int first = blockIdx.y * part, end = min(first + part, k);
  float sum = 0;
  for (int i = first; i < end; ++i) sum += x[i] * w[i * int64_t{n} + j];
  atomicAdd(&out[j], fmaxf(sum + bias[j], 0));
}

void split_layer(Context&, Tensor out, Tensor x, Tensor w, Tensor bias) {
  const int k = w.size(0), n = w.size(1);
  const dim3 grid(blocks_for(n, threads), blocks_for(k, part));
  zero(out);
  split_layer_kernel<<<grid, threads>>>(out.floats(), x.floats(), w.floats(), bias.floats(), k, n);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
