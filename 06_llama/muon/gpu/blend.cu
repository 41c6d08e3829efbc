#include "06_llama/muon/operations.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::gpu {
namespace {

// One thread per element of two square matrices.
__global__ void blend_kernel(float* x, const float* other, int64_t size, Shares shares) {
  const int64_t i = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (i >= size * size) return;
  const bool on_diagonal = i / size == i % size;
  x[i] = shares.own * x[i] + shares.other * other[i] + (on_diagonal ? shares.identity : 0);
}

}  // namespace

void blend(Context&, Tensor x, Tensor other, Shares shares) {
  blend_kernel<<<blocks_for(x.count(), 256), 256>>>(x.floats(), other.floats(), x.size(0), shares);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
