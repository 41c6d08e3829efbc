// Rung 1: SwiGLU on 16 bytes per thread, with one quick sigmoid for each element.
#include "06_llama/fast/quick_swiglu.cuh"
#include "06_llama/fast/wide.cuh"
#include "06_llama/versions.hpp"

namespace pop::fast {
namespace {

constexpr int threads = 256;

template <int Size, class Element>
__global__ void swiglu_wide_kernel(Element* out, const Element* gate, const Element* up,
                                   int64_t count) {
  const int64_t first = (blockIdx.x * int64_t{threads} + threadIdx.x) * Size;
  if (first >= count) return;
  const auto g = load_floats<Size>(gate + first), u = load_floats<Size>(up + first);
  store_floats(out + first, quick_swiglu(g, u));
}

template <int Size, class Element>
__global__ void swiglu_backward_wide_kernel(Element* d_gate, Element* d_up, const Element* d_out,
                                            const Element* gate, const Element* up, int64_t count) {
  const int64_t first = (blockIdx.x * int64_t{threads} + threadIdx.x) * Size;
  if (first >= count) return;
  const auto d_y = load_floats<Size>(d_out + first);
  const auto g = load_floats<Size>(gate + first), u = load_floats<Size>(up + first);
  const auto [d_g, d_u] = quick_swiglu_backward(d_y, g, u);
  store_floats(d_gate + first, d_g);
  store_floats(d_up + first, d_u);
}

}  // namespace

void swiglu_wide(Context&, Tensor out, Tensor gate, Tensor up) {
  const int64_t count = out.count();
  launch_wide(out.type, count, start_on_packs(out, gate, up), [&](auto element, auto size) {
    using Element = decltype(element);
    constexpr int Size = decltype(size)::value;
    swiglu_wide_kernel<Size, Element><<<blocks_for(count, threads * Size), threads>>>(
        out.as<Element>(), gate.as<Element>(), up.as<Element>(), count);
  });
}

void swiglu_backward_wide(Context&, Tensor d_gate, Tensor d_up, Tensor d_out, Tensor gate,
                          Tensor up) {
  const int64_t count = d_out.count();
  const bool aligned = start_on_packs(d_gate, d_up, d_out, gate, up);
  launch_wide(d_out.type, count, aligned, [&](auto element, auto size) {
    using Element = decltype(element);
    constexpr int Size = decltype(size)::value;
    swiglu_backward_wide_kernel<Size, Element><<<blocks_for(count, threads * Size), threads>>>(
        d_gate.as<Element>(), d_up.as<Element>(), d_out.as<Element>(), gate.as<Element>(),
        up.as<Element>(), count);
  });
}

}  // namespace pop::fast
