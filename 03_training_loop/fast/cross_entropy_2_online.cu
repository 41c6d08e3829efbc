// Rung 2, for long rows. The plain kernel reads a row three times. The online softmax finds the
// largest logit and the sum together, which leaves two.
#include "03_training_loop/fast/softmax_rows.cuh"
#include "03_training_loop/versions.hpp"

namespace pop::fast {
namespace {

constexpr int threads = 256;

// [region kernel]
template <class Element>
__global__ void cross_entropy_online_kernel(SoftmaxRows<Element> p) {
  const int64_t row = blockIdx.x;
  const int target = p.targets[row];
  if (target == masked) return clear_row(p, row, threadIdx.x, threads);
  Element* z = p.logits + row * p.columns;
  const float target_logit = float(z[target]);

  OnlineSoftmax softmax;
  for (int j = threadIdx.x; j < p.vocabulary; j += threads) {
    const float logit = float(z[j]);
    softmax.raise_to(logit);
    softmax.add(logit);
  }
  softmax.merge_block();
  if (threadIdx.x == 0) p.losses[row] = softmax.loss(target_logit);
  if (!p.counted) return;

  const float scale = 1 / *p.counted, share = 1 / softmax.sum;
  for (int j = threadIdx.x; j < p.columns; j += threads) {
    const float weight = j < p.vocabulary ? quick_exp(float(z[j]) - softmax.largest) : 0;
    z[j] = Element((weight * share - (j == target)) * scale);
  }
}
// [endregion]

}  // namespace

void cross_entropy_online(Context&, Tensor losses, Tensor logits, Tensor targets,
                          int64_t vocabulary, Tensor counted) {
  launch_on_rows(losses, logits, targets, vocabulary, counted, [](auto p) {
    cross_entropy_online_kernel<<<blocks_for(p.rows, 1), threads>>>(p);
  });
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::fast
