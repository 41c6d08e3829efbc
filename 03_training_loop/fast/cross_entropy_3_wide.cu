// Rung 3. A thread that asks for two bytes at a time cannot keep the memory busy. Here each load
// and each store moves sixteen.
#include "03_training_loop/fast/softmax_packs.cuh"
#include "03_training_loop/versions.hpp"

namespace pop::fast {
namespace {

constexpr int threads = 1024;

template <class Element>
__global__ void __launch_bounds__(threads) cross_entropy_wide_kernel(SoftmaxRows<Element> p) {
  const int64_t row = blockIdx.x;
  const int target = p.targets[row];
  if (target == masked) return clear_row(p, row, threadIdx.x, threads);
  const auto* packs = reinterpret_cast<const Packed128<Element>*>(p.logits + row * p.columns);
  cross_entropy_of_packs<threads>(p, row, target, packs);
}

}  // namespace

void cross_entropy_wide(Context&, Tensor losses, Tensor logits, Tensor targets, int64_t vocabulary,
                        Tensor counted) {
  launch_on_rows(losses, logits, targets, vocabulary, counted,
                 [](auto p) { cross_entropy_wide_kernel<<<blocks_for(p.rows, 1), threads>>>(p); });
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::fast
