// Rung 1: fewer threads, which live longer.
#include <algorithm>

#include "00_popcorn/scale.hpp"
#include "00_popcorn/versions.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::fast {

// [region kernel]
// A grid-stride loop: the whole grid moves on by its own size at each step. Neighbouring threads
// still touch neighbouring floats. A thread asks for two before it stores either, so it waits for
// both at once.
__global__ void scale_grid_stride_kernel(float* corn, int64_t n, float factor) {
  const int64_t stride = gridDim.x * int64_t{blockDim.x};
  for (int64_t i = blockIdx.x * int64_t{blockDim.x} + threadIdx.x; i < n; i += 2 * stride) {
    const bool two = i + stride < n;
    const float first = corn[i], second = two ? corn[i + stride] : 0.0f;
    corn[i] = first * factor;
    if (two) corn[i + stride] = second * factor;
  }
}

void scale_grid_stride(Context& context, Tensor corn, float factor, int /*block_size*/) {
  constexpr int threads = 256, waves = 16;  // a wave is as many blocks as the GPU holds at once
  const DeviceProperties& gpu = context.properties();
  const unsigned wave = gpu.sm_count * (gpu.threads_per_sm / threads);
  const unsigned blocks = std::min(waves * wave, blocks_for(corn.count(), 4 * threads));
  scale_grid_stride_kernel<<<blocks, threads>>>(corn.floats(), corn.count(), factor);
  CUDA_CHECK_LAUNCH();
}
// [endregion]

}  // namespace pop::fast
