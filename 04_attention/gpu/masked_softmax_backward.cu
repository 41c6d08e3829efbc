#include "04_attention/gpu/stored.hpp"
#include "common/gpu/warp.cuh"

namespace pop::gpu {
namespace {

// [region kernel]
// One warp per query. Its row comes in as d_out . v[j], and leaves as d_score:
//
//   d_p[j]     = dropout[j] * row[j]
//   d_score[j] = p[j] * (d_p[j] - mean),  mean = sum over j of p[j] * d_p[j]
__global__ void masked_softmax_backward_kernel(float* d_table,      // [rows, keys]
                                               const float* table,  // [rows, keys]
                                               int64_t rows, int heads, int queries, int keys,
                                               AttentionOptions options) {
  const int64_t row = blockIdx.x * int64_t{blockDim.y} + threadIdx.y;
  if (row >= rows) return;
  const int i = row % queries, visible = options.visible(i, keys);
  const DropoutMask mask = options.dropout.mask(row / queries / heads, row / queries % heads);
  const float* p = table + row * keys;
  float* d = d_table + row * keys;

  float mean = 0;
  for (int j = threadIdx.x; j < visible; j += warpSize) {
    d[j] *= mask.factor(dropout_element(i, j));
    mean += p[j] * d[j];
  }
  mean = warp_sum(mean);
  for (int j = threadIdx.x; j < visible; j += warpSize) d[j] = p[j] * (d[j] - mean);
}
// [endregion]

}  // namespace

void masked_softmax_backward(Tensor d_table, Tensor p, const AttentionOptions& options) {
  const dim3 block(32, 4);
  const int64_t rows = p.size(0) * p.size(1) * p.size(2);
  masked_softmax_backward_kernel<<<blocks_for(rows, block.y), block>>>(
      d_table.floats(), p.floats(), rows, p.size(1), p.size(2), p.size(3), options);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
