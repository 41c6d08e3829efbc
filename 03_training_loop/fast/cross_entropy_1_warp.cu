// Rung 1, for short rows. With 65 logits, a block per row spends its time at barriers. A warp
// needs none.
#include "03_training_loop/fast/softmax_rows.cuh"
#include "03_training_loop/versions.hpp"

namespace pop::fast {
namespace {

constexpr int rows_per_block = 8;

// [region kernel]
template <class Element>
__global__ void cross_entropy_warp_kernel(SoftmaxRows<Element> p) {
  const int64_t row = blockIdx.x * int64_t{rows_per_block} + threadIdx.y;
  if (row >= p.rows) return;
  const int lane = threadIdx.x, target = p.targets[row];
  if (target == masked) return clear_row(p, row, lane, 32);
  Element* z = p.logits + row * p.columns;

  float largest = -FLT_MAX, sum = 0;
  for (int j = lane; j < p.vocabulary; j += 32) largest = fmaxf(largest, float(z[j]));
  largest = warp_max(largest);
  for (int j = lane; j < p.vocabulary; j += 32) sum += quick_exp(float(z[j]) - largest);
  sum = warp_sum(sum);

  // The lane that is going to overwrite the target's logit is the one that reads it.
  if (lane == target % 32) p.losses[row] = logf(sum) - (float(z[target]) - largest);
  if (!p.counted) return;

  const float scale = 1 / *p.counted, share = 1 / sum;
  for (int j = lane; j < p.columns; j += 32) {
    const float probability = j < p.vocabulary ? quick_exp(float(z[j]) - largest) * share : 0;
    z[j] = Element((probability - (j == target)) * scale);
  }
}
// [endregion]

}  // namespace

void cross_entropy_warp(Context&, Tensor losses, Tensor logits, Tensor targets, int64_t vocabulary,
                        Tensor counted) {
  const dim3 block(32, rows_per_block);
  launch_on_rows(losses, logits, targets, vocabulary, counted, [&](auto p) {
    cross_entropy_warp_kernel<<<blocks_for(p.rows, rows_per_block), block>>>(p);
  });
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::fast
