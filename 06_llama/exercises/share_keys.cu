// 06-share-keys: A smaller cache, and no faster
//
// To write one token, each head multiplies its one query with every key in the cache:
//
//   scores[head][token] = queries[head] · keys[token][head / group]
//
// Groups have made the cache several times smaller. But this kernel fetches each key again for
// each head of its group, so it reads as much as ever.
//
// TODO: load each number of `keys` only once. You may load the queries again for each token. A head
// has at most 128 numbers.
// Read: docs/06_llama/4-grouped-queries.md#what-the-cache-costs
//       docs/06_llama/4-grouped-queries.md#sharing-keys-and-values
#include "common/context.hpp"
#include "common/gpu/cuda.cuh"
#include "common/gpu/warp.cuh"

namespace pop::exercise {

// One warp per token and query head.
__global__ void scores_kernel(float* scores,         // [heads, tokens]
                              const float* queries,  // [heads, size]
                              const float* keys,     // [tokens, kv_heads, size]
                              int64_t tokens, int kv_heads, int group, int size) {
  const int64_t token = blockIdx.x * int64_t{blockDim.y} + threadIdx.y;
  if (token >= tokens) return;
  const int head = blockIdx.y;
  const float* key = keys + (token * kv_heads + head / group) * size;

  float sum = 0;
  for (int i = threadIdx.x; i < size; i += warpSize) sum += queries[head * size + i] * key[i];
  sum = warp_sum(sum);
  if (threadIdx.x == 0) scores[head * tokens + token] = sum;
}

void score_the_cache(Context&, Tensor scores, Tensor queries, Tensor keys) {
  const int64_t tokens = keys.size(0);
  const int heads = queries.size(0), kv_heads = keys.size(1);
  const dim3 block(32, 8), grid(blocks_for(tokens, block.y), heads);
  scores_kernel<<<grid, block>>>(scores.floats(), queries.floats(), keys.floats(), tokens, kv_heads,
                                 heads / kv_heads, keys.size(2));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
