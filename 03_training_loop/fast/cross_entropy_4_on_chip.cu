// Rung 4. A row of GPT-2's logits is 98 KiB in bf16, which fits in shared memory. So it is read
// once and written once, and no kernel that takes logits from memory can do less.
#include <cuda_pipeline_primitives.h>

#include "03_training_loop/fast/softmax_packs.cuh"
#include "03_training_loop/versions.hpp"

namespace pop::fast {
namespace {

constexpr int threads = 512;

// [region kernel]
// The block asks for its whole row at once, by copies that pass through no register. While it
// waits, a second block on the same SM computes.
template <class Element>
__global__ void __launch_bounds__(threads) cross_entropy_on_chip_kernel(SoftmaxRows<Element> p) {
  using P = Packed128<Element>;
  extern __shared__ uint4 on_chip[];
  const int64_t row = blockIdx.x;
  const int target = p.targets[row];
  if (target == masked) return clear_row(p, row, threadIdx.x, threads);

  const auto* packs = reinterpret_cast<const P*>(p.logits + row * p.columns);
  for (int i = threadIdx.x; i < p.columns / P::size; i += threads) {
    __pipeline_memcpy_async(on_chip + i, packs + i, sizeof(P));
  }
  __pipeline_commit();
  __pipeline_wait_prior(0);  // no barrier: a thread reads only the packs that it copied
  cross_entropy_of_packs<threads>(p, row, target, reinterpret_cast<const P*>(on_chip));
}
// [endregion]

template <class Element>
void launch_on_chip(SoftmaxRows<Element> p) {
  const auto kernel = cross_entropy_on_chip_kernel<Element>;
  const int bytes = p.columns * sizeof(Element);
  allow_shared_bytes(kernel, bytes);
  kernel<<<blocks_for(p.rows, 1), threads, bytes>>>(p);
  CUDA_CHECK_LAUNCH();
}

}  // namespace

void cross_entropy_on_chip(Context&, Tensor losses, Tensor logits, Tensor targets,
                           int64_t vocabulary, Tensor counted) {
  launch_on_rows(losses, logits, targets, vocabulary, counted, [](auto p) { launch_on_chip(p); });
}

}  // namespace pop::fast
