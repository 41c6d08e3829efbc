#include "04_attention/gpu/stored.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::gpu {
namespace {

// [region kernel]
// One thread per pair of a query and a key. The lanes of a warp share a query and write
// neighbouring scores. Each reads a key of its own, so those reads are not coalesced.
__global__ void pair_scores_kernel(float* table,  // [batch, heads, queries, keys]
                                   Heads<const float> a, Heads<const float> b, float scale,
                                   AttentionSizes n, AttentionOptions options) {
  const int64_t pair = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (pair >= int64_t{n.batch} * n.heads * n.queries * n.keys) return;
  const int64_t row = pair / n.keys;
  const int j = pair % n.keys, i = row % n.queries;
  const int head = row / n.queries % n.heads, sequence = row / n.queries / n.heads;

  float sum = 0;
  if (j < options.visible(i, n.keys)) {
    const float* a_i = a.row(sequence, i, head);
    const float* b_j = b.row(sequence, j, head);
    for (int d = 0; d < n.head_size; ++d) sum += a_i[d] * b_j[d];
  }
  table[pair] = scale * sum;
}
// [endregion]

}  // namespace

void pair_scores(Tensor table, Tensor a, Tensor b, float scale, const AttentionOptions& options) {
  constexpr int threads = 256;
  const AttentionSizes n = sizes_of({a, b, b});
  pair_scores_kernel<<<blocks_for(table.count(), threads), threads>>>(
      table.floats(), Heads<const float>(a), Heads<const float>(b, n.group), scale, n, options);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
