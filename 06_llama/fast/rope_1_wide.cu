// Rung 1: RoPE on 16 bytes of each half of a head, in either direction.
#include "06_llama/fast/wide.cuh"
#include "06_llama/versions.hpp"

namespace pop::fast {
namespace {

// [region kernel]
// One warp per token, and `Size` neighbouring pairs to a thread. A division in 64 bits takes dozens
// of instructions, and this way there is one for each token in place of three for each pair.
template <int Size, class Element>
__global__ void rope_wide_kernel(Element* x, const float* table, float direction, int64_t tokens,
                                 int length, int heads, int half) {
  const int64_t token = blockIdx.x * int64_t{blockDim.y} + threadIdx.y;
  if (token >= tokens) return;
  const float* row = table + token % length * 2 * half;

  for (int pair = threadIdx.x * Size; pair < heads * half; pair += warpSize * Size) {
    const int head = pair / half, first = pair % half;
    Element* numbers = x + (token * heads + head) * 2 * half + first;
    auto a = load_floats<Size>(numbers), b = load_floats<Size>(numbers + half);
    const auto cosines = load_floats<Size>(row + first);
    const auto sines = load_floats<Size>(row + first + half);
    for (int i = 0; i < Size; ++i) {
      const float old_a = a[i], sine = direction * sines[i];
      a[i] = old_a * cosines[i] - b[i] * sine;
      b[i] = old_a * sine + b[i] * cosines[i];
    }
    store_floats(numbers, a);
    store_floats(numbers + half, b);
  }
}
// [endregion]

void rotate(Tensor x, Tensor table, float direction) {
  const int64_t tokens = x.size(0) * x.size(1), half = x.size(3) / 2;
  const dim3 block(32, 8);
  launch_wide(x.type, half, start_on_packs(x, table), [&](auto element, auto size) {
    using Element = decltype(element);
    constexpr int Size = decltype(size)::value;
    rope_wide_kernel<Size, Element><<<blocks_for(tokens, block.y), block>>>(
        x.as<Element>(), table.floats(), direction, tokens, x.size(1), x.size(2), half);
  });
}

}  // namespace

void rope_wide(Context&, Tensor x, Tensor table) { rotate(x, table, 1); }
void rope_backward_wide(Context&, Tensor d_x, Tensor table) { rotate(d_x, table, -1); }

}  // namespace pop::fast
