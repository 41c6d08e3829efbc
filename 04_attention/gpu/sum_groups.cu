#include "04_attention/versions.hpp"
#include "common/gpu/cuda.cuh"
#include "common/gpu/elements.hpp"

namespace pop::gpu {
namespace {

// One warp per position and kv head. Each sum has one owner, so it needs no atomics.
template <class Element>
__global__ void sum_groups_kernel(Heads<Element> out, Heads<const Element> each, AttentionSizes n) {
  const int kv_heads = n.heads / n.group;
  const int64_t row = blockIdx.x * int64_t{blockDim.y} + threadIdx.y, token = row / kv_heads;
  if (token >= int64_t{n.batch} * n.keys) return;
  const int head = row % kv_heads, j = token % n.keys, sequence = token / n.keys;

  const Element* first = each.row(sequence, j, head * n.group);
  for (int d = threadIdx.x; d < n.head_size; d += warpSize) {
    float sum = 0;
    for (int g = 0; g < n.group; ++g) sum += read(first + g * each.head_stride + d);
    write(out.row(sequence, j, head) + d, sum);
  }
}

template <class Element>
void launch(Tensor out, Tensor each) {
  const dim3 block(32, 8);
  sum_groups_kernel<Element><<<blocks_for(out.count() / out.size(3), block.y), block>>>(
      Heads<Element>(out), Heads<const Element>(each), sizes_of({each, out, out}));
  CUDA_CHECK_LAUNCH();
}

}  // namespace

void sum_groups(Context&, Tensor out, Tensor each) {
  with_element(out.type, [&](auto element) { launch<decltype(element)>(out, each); });
}

}  // namespace pop::gpu
