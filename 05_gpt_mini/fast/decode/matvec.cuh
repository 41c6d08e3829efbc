// A matrix times the new token's vector.
#pragma once

#include "05_gpt_mini/fast/decode/dot.cuh"
#include "05_gpt_mini/fast/decode/input.cuh"

namespace pop::fast {

enum class Norm { none, layer, rms };  // of the input; RMSNorm is stage 06's

// The outputs that a warp takes, one after the other. `outputs` or more stands for none. Neighbours
// go to different blocks, so that even a small matmul has every SM loading.
struct InTurn {
  static constexpr bool short_rows = false;  // true promises that `ahead` packs a lane cover a row

  template <class Element>
  __device__ explicit InTurn(const Matvec<Element>&) {}

  __device__ static int first() { return threadIdx.x / 32 * gridDim.x + blockIdx.x; }
  __device__ static int after(int out) { return out + decode_warps * gridDim.x; }
};

// [region matvec]
// One warp per output. A lane asks for its first `ahead` packs of weights before it turns to the
// input, so the two waits overlap. `plus`, if not null, is added to the result.
template <Norm norm, int ahead, class Order = InTurn, class Element, class Finish>
__device__ void multiply(const Matvec<Element>& p, const float* in, const float* plus,
                         Finish finish) {
  using P = Packed128<Element>;
  constexpr int stride = 32 * P::size;
  if (blockIdx.x >= static_cast<unsigned>(p.outputs)) return;
  const int lane = threadIdx.x % 32;
  const Order order(p);

  const auto pack = [&](const Element* row, int first, int k) {  // zeros past the row's end
    const int own = first + lane * P::size;
    return k * stride < p.inputs - own ? P::load(row + own + k * stride) : P{};
  };
  P weights[ahead] = {};
  const auto fetch = [&](int out, int first) {
    if (out >= p.outputs) return;
#pragma unroll
    for (int k = 0; k < ahead; ++k) weights[k] = pack(p.row(out), first, k);
  };
  const auto start_of_sum = [&](int out) {
    if (out >= p.outputs) return 0.0f;
    const float bias = p.bias ? p.bias[p.layer * p.outputs + out] : 0;
    if (!plus) return bias;
    const Four old = wait_for_four(plus + (out & ~3));
    return bias + (out & 2 ? (out & 1 ? old[3] : old[2]) : (out & 1 ? old[1] : old[0]));
  };

  int out = order.first();
  fetch(out, 0);
  float next_sum = start_of_sum(out);
  const Element* x =
      norm == Norm::none ? take_input(p, in) : take_normed_input<norm == Norm::layer>(p, in);

  while (out < p.outputs) {
    const int next = order.after(out);
    WarpDot<Element> dot;
    for (int first = 0;; first += ahead * stride) {
#pragma unroll
      for (int k = 0; k < ahead; ++k) dot.add(weights[k], pack(x, first, k));
      const bool more = !Order::short_rows && first + ahead * stride < p.inputs;
      fetch(more ? out : next, more ? first + ahead * stride : 0);
      if (!more) break;
    }
    const float sum = dot.total() + next_sum;
    if (lane == 0) finish(out, sum);
    out = next;
    next_sum = start_of_sum(out);
  }
}
// [endregion]

}  // namespace pop::fast
