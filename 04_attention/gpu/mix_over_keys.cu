#include "04_attention/gpu/stored.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::gpu {
namespace {

// [region kernel]
// One thread per number of the result. Neighbouring lanes read the same weight, and neighbouring
// numbers of x[j].
__global__ void mix_over_keys_kernel(Heads<float> out,
                                     const float* table,  // [batch, heads, queries, keys]
                                     Heads<const float> x, float scale, AttentionSizes n,
                                     AttentionOptions options) {
  const int64_t element = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (element >= int64_t{n.batch} * n.heads * n.queries * n.head_size) return;
  const int64_t row = element / n.head_size;
  const int d = element % n.head_size, i = row % n.queries;
  const int head = row / n.queries % n.heads, sequence = row / n.queries / n.heads;
  const DropoutMask mask = options.dropout.mask(sequence, head);
  const int visible = options.visible(i, n.keys);

  float sum = 0;
  for (int j = 0; j < visible; ++j) {
    const float weight = table[row * n.keys + j] * mask.factor(dropout_element(i, j));
    sum += weight * x.row(sequence, j, head)[d];
  }
  out.row(sequence, i, head)[d] = scale * sum;
}
// [endregion]

}  // namespace

void mix_over_keys(Tensor out, Tensor table, Tensor x, float scale,
                   const AttentionOptions& options) {
  constexpr int threads = 256;
  const AttentionSizes n = sizes_of({out, x, x});
  mix_over_keys_kernel<<<blocks_for(out.count(), threads), threads>>>(
      Heads<float>(out), table.floats(), Heads<const float>(x, n.group), scale, n, options);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
