// 04-mix-over-keys: Mix the values
//
//   out[i][d] = scale * sum over the keys j that i sees of table[i][j] * dropout[i][j] * x[j][d]
//
// One thread for each sequence, head, query i and d. x.row(sequence, j, head) points to x[j], and
// query i sees the keys below options.visible(i, n.keys). For dropout[i][j], first make
//   const DropoutMask mask = options.dropout.mask(sequence, head);
// and then ask for mask.factor(dropout_element(i, j)).
//
// Read: docs/04_attention/1-looking-up.md#queries-keys-and-values
//       docs/04_attention/1-looking-up.md#the-cpu-code
#include "04_attention/gpu/stored.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::gpu {

__global__ void mix_over_keys_kernel(Heads<float> out,
                                     const float* table,  // [batch, heads, queries, keys]
                                     Heads<const float> x, float scale, AttentionSizes n,
                                     AttentionOptions options) {
  // TODO: find this thread's sequence, head, i and d.
  // TODO: sum over the keys, and write the result.
}

void mix_over_keys(Tensor out, Tensor table, Tensor x, float scale,
                   const AttentionOptions& options) {
  constexpr int threads = 256;
  const AttentionSizes n = sizes_of({out, x, x});
  mix_over_keys_kernel<<<blocks_for(out.count(), threads), threads>>>(
      Heads<float>(out), table.floats(), Heads<const float>(x, n.group), scale, n, options);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
