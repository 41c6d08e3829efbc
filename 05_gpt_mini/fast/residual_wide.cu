// dropout_add on 16 bytes per thread, for a model that does not fuse it with a norm.
#include "05_gpt_mini/fast/versions.hpp"
#include "common/gpu/packed.cuh"

namespace pop::fast {
namespace {

constexpr int threads = 256;

// A thread takes one pack, and no pack spans two sequences. `stream` may be null.
template <class Element>
__global__ void dropout_add_wide_kernel(Element* sum, const Element* stream, const Element* branch,
                                        Dropout dropout, int64_t count, int64_t per_sequence) {
  using P = Packed128<Element>;
  const int64_t first = (blockIdx.x * int64_t{threads} + threadIdx.x) * P::size;
  if (first >= count) return;

  auto x = P::load(branch + first).floats();
  if (dropout.active()) {
    const DropoutMask mask = dropout.mask(first / per_sequence);
    const uint32_t element = first % per_sequence;
    for (int i = 0; i < P::size; ++i) x[i] *= mask.factor(element + i);
  }
  if (stream) {
    const auto old = P::load(stream + first).floats();
    for (int i = 0; i < P::size; ++i) x[i] += old[i];
  }
  P::of(x).store(sum + first);
}

}  // namespace

void dropout_add_wide(Context&, Tensor sum, Tensor stream, Tensor branch, Tensor,
                      const Dropout& dropout) {
  launch_for(sum.type, [&](auto element) {
    using Element = decltype(element);
    dropout_add_wide_kernel<<<blocks_for(sum.bytes(), 16 * threads), threads>>>(
        sum.as<Element>(), stream.as<Element>(), branch.as<Element>(), dropout, sum.count(),
        sum[0].count());
  });
}

}  // namespace pop::fast
