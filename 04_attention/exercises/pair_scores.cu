// 04-pair-scores: Score every pair
//
//   table[sequence][head][i][j] = scale * (a[i] . b[j])  if query i sees key j, and 0 if not
//
// One thread for each number of the table, which is n.batch x n.heads x n.queries x n.keys.
// a.row(sequence, i, head) points to the n.head_size numbers of a[i]. Query i sees the keys below
// options.visible(i, n.keys).
//
// The chapter prints this kernel, so write it from the CPU's loop before you look. Its variation,
// 04-stage-keys, is printed nowhere.
//
// Read: docs/04_attention/1-looking-up.md#queries-keys-and-values
//       docs/04_attention/1-looking-up.md#the-cpu-code
#include "04_attention/gpu/stored.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::gpu {

__global__ void pair_scores_kernel(float* table,  // [batch, heads, queries, keys]
                                   Heads<const float> a, Heads<const float> b, float scale,
                                   AttentionSizes n, AttentionOptions options) {
  // TODO: find this thread's sequence, head, i and j.
  // TODO: write its score.
}

void pair_scores(Tensor table, Tensor a, Tensor b, float scale, const AttentionOptions& options) {
  constexpr int threads = 256;
  const AttentionSizes n = sizes_of({a, b, b});
  pair_scores_kernel<<<blocks_for(table.count(), threads), threads>>>(
      table.floats(), Heads<const float>(a), Heads<const float>(b, n.group), scale, n, options);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
