// Rung 2: sixteen bytes in each load, so that four times as many are on their way at any moment.
#include <algorithm>

#include "00_popcorn/scale.hpp"
#include "00_popcorn/versions.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::fast {

// [region kernel]
// One thread for every four floats. A float4 must start at a multiple of 16 bytes, so up to three
// floats before the first such address, and up to three after the last whole four, go singly.
__global__ void scale_wide_kernel(float* corn, int64_t n, int head, float factor) {
  const int64_t i = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  const int64_t fours = (n - head) / 4, tail = head + 4 * fours;
  if (i < fours) {
    float4* wide = reinterpret_cast<float4*>(corn + head);
    const float4 four = wide[i];
    wide[i] = make_float4(four.x * factor, four.y * factor, four.z * factor, four.w * factor);
  }
  if (i < head) corn[i] *= factor;
  if (tail + i < n) corn[tail + i] *= factor;
}
// [endregion]

void scale_wide(Context&, Tensor corn, float factor, int /*block_size*/) {
  constexpr int threads = 256;
  const int64_t n = corn.count();
  const auto past_boundary = static_cast<int64_t>(reinterpret_cast<uintptr_t>(corn.data) % 16 / 4);
  const int head = static_cast<int>(std::min(n, (4 - past_boundary) % 4));
  scale_wide_kernel<<<blocks_for(n, 4 * threads), threads>>>(corn.floats(), n, head, factor);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::fast
