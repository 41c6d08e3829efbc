// The key waits in the warp's registers while the queries of its group come by. Those are loaded
// again and again, but they are few, and stay in the GPU's caches.
#include "common/context.hpp"
#include "common/gpu/cuda.cuh"
#include "common/gpu/warp.cuh"

namespace pop::exercise {

constexpr int per_lane = 128 / 32;

// One warp per token and key-value head.
__global__ void scores_kernel(float* scores,         // [heads, tokens]
                              const float* queries,  // [heads, size]
                              const float* keys,     // [tokens, kv_heads, size]
                              int64_t tokens, int kv_heads, int group, int size) {
  const int64_t token = blockIdx.x * int64_t{blockDim.y} + threadIdx.y;
  if (token >= tokens) return;
  const int kv_head = blockIdx.y;
  const float* key = keys + (token * kv_heads + kv_head) * size;

  float kept[per_lane] = {};
  for (int j = 0; j < per_lane; ++j) {
    const int i = 32 * j + threadIdx.x;
    if (i < size) kept[j] = key[i];
  }

  for (int head = kv_head * group; head < (kv_head + 1) * group; ++head) {
    float sum = 0;
    for (int j = 0; j < per_lane; ++j) {
      const int i = 32 * j + threadIdx.x;
      if (i < size) sum += queries[head * size + i] * kept[j];
    }
    sum = warp_sum(sum);
    if (threadIdx.x == 0) scores[head * tokens + token] = sum;
  }
}

void score_the_cache(Context&, Tensor scores, Tensor queries, Tensor keys) {
  const int64_t tokens = keys.size(0);
  const int heads = queries.size(0), kv_heads = keys.size(1);
  const dim3 block(32, 8), grid(blocks_for(tokens, block.y), kv_heads);
  scores_kernel<<<grid, block>>>(scores.floats(), queries.floats(), keys.floats(), tokens, kv_heads,
                                 heads / kv_heads, keys.size(2));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
