// 04-masked-softmax-backward: The softmax's gradient
//
// A row of d_table comes in as d_out[i] . v[j], and leaves as the gradient of the scores:
//
//   d_p[j] = dropout[i][j] * d_table[j]
//   d_table[j] = p[j] * (d_p[j] - mean),  mean = sum over j of p[j] * d_p[j]
//
// p is the same row of `table`, and j runs over the keys below options.visible(i, keys). The rows
// are numbered by sequence, then head, then query i. One warp takes a row, as in 04-masked-softmax,
// and dropout[i][j] is found as in 04-mix-over-keys.
//
// Read: docs/04_attention/4-backward.md#through-the-softmax
//       docs/04_attention/4-backward.md#the-cpu-code
#include "04_attention/gpu/stored.hpp"
#include "common/gpu/warp.cuh"

namespace pop::gpu {

__global__ void masked_softmax_backward_kernel(float* d_table,      // [rows, keys]
                                               const float* table,  // [rows, keys]
                                               int64_t rows, int heads, int queries, int keys,
                                               AttentionOptions options) {
  // TODO: find this warp's row, and its sequence, head and i.
  // TODO: find the mean, and then write the gradients.
}

void masked_softmax_backward(Tensor d_table, Tensor p, const AttentionOptions& options) {
  const dim3 block(32, 4);
  const int64_t rows = p.size(0) * p.size(1) * p.size(2);
  masked_softmax_backward_kernel<<<blocks_for(rows, block.y), block>>>(
      d_table.floats(), p.floats(), rows, p.size(1), p.size(2), p.size(3), options);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
