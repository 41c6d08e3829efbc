// Rung 1: GELU on 16 bytes per thread, in any type of float.
#include "05_gpt_mini/fast/quick_gelu.hpp"
#include "05_gpt_mini/fast/versions.hpp"
#include "common/gpu/packed.cuh"

namespace pop::fast {
namespace {

constexpr int threads = 256;

// A thread takes one pack. The last thread may find less than that, and goes element by element.
// So do all, in tensors that are not `aligned`.
template <class Element>
__global__ void gelu_kernel(Element* out, const Element* in, int64_t count, bool aligned) {
  using P = Packed128<Element>;
  const int64_t first = (blockIdx.x * int64_t{threads} + threadIdx.x) * P::size;
  if (aligned && first + P::size <= count) {
    auto x = P::load(in + first).floats();
    for (int i = 0; i < P::size; ++i) x[i] = quick_gelu(x[i]);
    P::of(x).store(out + first);
  } else {
    for (int64_t i = first; i < count && i < first + P::size; ++i) {
      out[i] = Element(quick_gelu(float(in[i])));
    }
  }
}

template <class Element>
__global__ void gelu_backward_kernel(Element* d_in, const Element* d_out, const Element* in,
                                     int64_t count, bool aligned) {
  using P = Packed128<Element>;
  const int64_t first = (blockIdx.x * int64_t{threads} + threadIdx.x) * P::size;
  if (aligned && first + P::size <= count) {
    const auto x = P::load(in + first).floats();
    auto d = P::load(d_out + first).floats();
    for (int i = 0; i < P::size; ++i) d[i] *= quick_gelu_slope(x[i]);
    P::of(d).store(d_in + first);
  } else {
    for (int64_t i = first; i < count && i < first + P::size; ++i) {
      d_in[i] = Element(float(d_out[i]) * quick_gelu_slope(float(in[i])));
    }
  }
}

}  // namespace

void gelu_wide(Context&, Tensor out, Tensor in) {
  launch_for(in.type, [&](auto element) {
    using Element = decltype(element);
    gelu_kernel<<<blocks_for(in.bytes(), 16 * threads), threads>>>(
        out.as<Element>(), in.as<Element>(), in.count(), start_on_packs(out, in));
  });
}

void gelu_backward_wide(Context&, Tensor d_in, Tensor d_out, Tensor in) {
  launch_for(in.type, [&](auto element) {
    using Element = decltype(element);
    gelu_backward_kernel<<<blocks_for(in.bytes(), 16 * threads), threads>>>(
        d_in.as<Element>(), d_out.as<Element>(), in.as<Element>(), in.count(),
        start_on_packs(d_in, d_out, in));
  });
}

}  // namespace pop::fast
