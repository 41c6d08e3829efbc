// Rung 2: one matmul makes the gates and the ups, and SwiGLU reads them where they lie.
#include "02_lstm_cell/linear.hpp"
#include "06_llama/fast/quick_swiglu.cuh"
#include "06_llama/fast/versions.hpp"

namespace pop::fast {
namespace {

constexpr int threads = 256;

// A thread takes one pack of `gated`. Threads start at the last rows, which the matmul has most
// recently written: those are still in the L2 cache.
struct Packs {
  unsigned count, in_a_row;

  explicit Packs(Tensor hidden) : count(hidden.bytes() / 32), in_a_row(hidden[0].bytes() / 32) {}

  __device__ unsigned own() const { return (gridDim.x - 1 - blockIdx.x) * threads + threadIdx.x; }
  __device__ unsigned own_gates() const { return own() + own() / in_a_row * in_a_row; }
};

template <class Element>
__global__ void swiglu_joined_kernel(Packed128<Element>* gated, const Packed128<Element>* hidden,
                                     Packs packs) {
  using P = Packed128<Element>;
  if (packs.own() >= packs.count) return;
  const P gate = hidden[packs.own_gates()], up = hidden[packs.own_gates() + packs.in_a_row];
  gated[packs.own()] = P::of(quick_swiglu(gate.floats(), up.floats()));
}

// The matmul has left d_gated in the place of d_up.
template <class Element>
__global__ void swiglu_backward_joined_kernel(Packed128<Element>* d_hidden,
                                              const Packed128<Element>* hidden, Packs packs) {
  using P = Packed128<Element>;
  if (packs.own() >= packs.count) return;
  const unsigned gates = packs.own_gates(), ups = gates + packs.in_a_row;
  const P d_gated = d_hidden[ups], gate = hidden[gates], up = hidden[ups];
  const auto d = quick_swiglu_backward(d_gated.floats(), gate.floats(), up.floats());
  d_hidden[gates] = P::of(d.gate);
  d_hidden[ups] = P::of(d.up);
}

}  // namespace

void linear_swiglu_joined(Context& context, Tensor gated, Tensor hidden, Tensor in,
                          Tensor gate_up) {
  if (in) linear(context, hidden, in, gate_up.transposed());
  const Packs packs(hidden);
  launch_for(hidden.type, [&](auto element) {
    using P = Packed128<decltype(element)>;
    swiglu_joined_kernel<<<blocks_for(packs.count, threads), threads>>>(
        gated.as<P>(), hidden.as<const P>(), packs);
  });
}

void linear_swiglu_backward_joined(Context& context, Tensor d_hidden, Tensor d_out, Tensor hidden,
                                   Tensor down) {
  const int64_t inner = down.size(1);
  matmul(context, d_hidden.slice(1, inner, inner), d_out, down);
  const Packs packs(hidden);
  launch_for(hidden.type, [&](auto element) {
    using P = Packed128<decltype(element)>;
    swiglu_backward_joined_kernel<<<blocks_for(packs.count, threads), threads>>>(
        d_hidden.as<P>(), hidden.as<const P>(), packs);
  });
}

}  // namespace pop::fast
