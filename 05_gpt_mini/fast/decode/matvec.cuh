// A matrix times the new token's vector.
#pragma once

#include "05_gpt_mini/fast/decode/input.cuh"

namespace pop::fast {

enum class Norm { none, layer, rms };  // of the input; RMSNorm is stage 06's

// The outputs that a warp takes, one after the other. `outputs` or more stands for none.
struct InTurn {
  int outputs, warps;

  __device__ int first(int warp) const { return warp; }
  __device__ int after(int out) const { return out + warps; }
};

// [region matvec]
// One warp per output. Neighbouring outputs go to different blocks, so that even a small matmul has
// every SM loading. A lane asks for its first `ahead` packs of weights before it turns to the
// input, so the two waits overlap. `plus`, if not null, is added to the result.
template <Norm norm, int ahead, class Order = InTurn, class Element, class Finish>
__device__ void multiply(const Matvec<Element>& p, const float* in, const float* plus,
                         Finish finish) {
  using P = Packed128<Element>;
  constexpr int stride = 32 * P::size;
  if (blockIdx.x >= static_cast<unsigned>(p.outputs)) return;
  const int lane = threadIdx.x % 32;
  const Order order{p.outputs, static_cast<int>(decode_warps * gridDim.x)};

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

  int out = order.first(threadIdx.x / 32 * gridDim.x + blockIdx.x);
  fetch(out, 0);
  float next_sum = start_of_sum(out);
  const Element* x =
      norm == Norm::none ? take_input(p, in) : take_normed_input<norm == Norm::layer>(p, in);
  x += lane * P::size;

  for (; out < p.outputs; out = order.after(out)) {
    float sums[2] = {next_sum, 0};
    for (int first = 0; first < p.inputs; first += ahead * stride) {
#pragma unroll
      for (int k = 0; k < ahead; ++k) {
        if (first + k * stride + lane * P::size >= p.inputs) continue;
        const auto w = weights[k].floats(), values = P::load(x + first + k * stride).floats();
        for (int i = 0; i < P::size; ++i) sums[i % 2] += w[i] * values[i];
      }
      const bool more = first + ahead * stride < p.inputs;
      fetch(more ? out : order.after(out), more ? first + ahead * stride : 0);
    }
    const float sum = warp_sum(sums[0] + sums[1]);
    if (lane == 0) finish(out, sum);
    next_sum = start_of_sum(order.after(out));
  }
}
// [endregion]

}  // namespace pop::fast
