// 04-mix-over-queries: Gather down a column
//
// The gradients of values and keys are sums over the queries that saw them:
//
//   out[j][d] = scale * sum over those i of table[i][j] * dropout[i][j] * x[i][d]
//
// One thread for each sequence, head, key j and d. Key j is seen by query options.first_to_see(j)
// and all later ones, which may be none. The rest is as in 04-mix-over-keys.
//
// Read: docs/04_attention/4-backward.md#through-the-mixture
//       docs/04_attention/4-backward.md#the-cpu-code
#include "04_attention/gpu/stored.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::gpu {

__global__ void mix_over_queries_kernel(Heads<float> out,
                                        const float* table,  // [batch, heads, queries, keys]
                                        Heads<const float> x, float scale, AttentionSizes n,
                                        AttentionOptions options) {
  // TODO: find this thread's sequence, head, j and d.
  // TODO: sum over the queries, and write the result.
}

void mix_over_queries(Tensor out, Tensor table, Tensor x, float scale,
                      const AttentionOptions& options) {
  constexpr int threads = 256;
  mix_over_queries_kernel<<<blocks_for(out.count(), threads), threads>>>(
      Heads<float>(out), table.floats(), Heads<const float>(x), scale, sizes_of({x, out, out}),
      options);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
