#include "06_llama/muon/operations.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::gpu {
namespace {

// One thread per element. The norm stays on the GPU: fetching it would make the host wait.
__global__ void normalise_kernel(float* x, int64_t count, const float* squared_norm) {
  const int64_t i = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (i < count) x[i] /= sqrtf(*squared_norm) + muon_epsilon;
}

}  // namespace

void normalise(Context&, Tensor x, Tensor squared_norm) {
  normalise_kernel<<<blocks_for(x.count(), 256), 256>>>(x.floats(), x.count(),
                                                        squared_norm.floats());
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
