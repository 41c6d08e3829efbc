// A matrix times the new token's vector.
#pragma once

#include "05_gpt_mini/fast/decode/input.cuh"

namespace pop::fast {

// [region matvec]
// One warp per output. Neighbouring outputs go to different blocks, so that even a small matmul has
// every SM loading. A lane asks for its first `ahead` packs of weights before it turns to the
// input, so the two waits overlap. `plus`, if not null, is added to the result.
template <bool normed, int ahead, class Element, class Finish>
__device__ void multiply(const Matvec<Element>& p, const float* in, const float* plus,
                         Finish finish) {
  using P = Packed128<Element>;
  constexpr int stride = 32 * P::size;
  if (blockIdx.x >= static_cast<unsigned>(p.outputs)) return;
  const int lane = threadIdx.x % 32, warps = decode_warps * gridDim.x;

  P weights[ahead] = {};
  const auto fetch = [&](int out, int first) {
    const Element* from = p.weight + int64_t{out} * p.inputs + first + lane * P::size;
    const int left = out < p.outputs ? p.inputs - first - lane * P::size : 0;
#pragma unroll
    for (int k = 0; k < ahead; ++k) {
      if (k * stride < left) weights[k] = P::load(from + k * stride);
    }
  };
  const auto start_of_sum = [&](int out) {  // in one lane of each warp
    if (out >= p.outputs || lane != out % 4) return 0.0f;
    const float bias = p.bias ? p.bias[out] : 0;
    if (!plus) return bias;
    const Four old = wait_for_four(plus + out - lane);
    return bias + (lane == 0 ? old[0] : lane == 1 ? old[1] : lane == 2 ? old[2] : old[3]);
  };

  int out = threadIdx.x / 32 * gridDim.x + blockIdx.x;
  fetch(out, 0);
  float next_sum = start_of_sum(out);
  const Element* x = (normed ? take_normed_input(p, in) : take_input(p, in)) + lane * P::size;

  for (; out < p.outputs; out += warps) {
    float sums[2] = {next_sum, 0};
    for (int first = 0; first < p.inputs; first += ahead * stride) {
#pragma unroll
      for (int k = 0; k < ahead; ++k) {
        if (first + k * stride + lane * P::size >= p.inputs) continue;
        const auto w = weights[k].floats(), values = P::load(x + first + k * stride).floats();
        for (int i = 0; i < P::size; ++i) sums[i % 2] += w[i] * values[i];
      }
      const bool more = first + ahead * stride < p.inputs;
      fetch(more ? out : out + warps, more ? first + ahead * stride : 0);
    }
    const float sum = warp_sum(sums[0] + sums[1]);
    if (lane == 0) finish(out, sum);
    next_sum = start_of_sum(out + warps);
  }
}
// [endregion]

}  // namespace pop::fast
