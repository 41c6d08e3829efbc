// Rung 2: the bias's gradient is the sum of d_hidden's rows. The kernel that makes d_hidden adds
// them up as it goes, which saves reading the model's widest activation once more.
#include <algorithm>

#include "02_lstm_cell/fast/linear.hpp"
#include "05_gpt_mini/fast/partial_sums.cuh"
#include "05_gpt_mini/fast/quick_gelu.hpp"
#include "05_gpt_mini/fast/versions.hpp"
#include "common/buffer.hpp"

namespace pop::fast {
namespace {

constexpr int warps = 8;
constexpr int rows_at_once = 2;  // for each thread, so that it has four loads under way

// [region kernel]
// A block takes a strip 32 packs wide, and in it every gridDim.y-th band of rows.
template <class Element>
__global__ void __launch_bounds__(32 * warps)
    gelu_backward_sums_kernel(Element* d_hidden,      // [rows, inner]; comes in as d_activated
                              float* partials,        // [gridDim.y, inner]
                              const Element* hidden,  // [rows, inner]
                              int64_t rows, int inner) {
  using P = Packed128<Element>;
  const int strip = blockIdx.x * 32 * P::size, column = strip + threadIdx.x * P::size;
  float sums[P::size] = {};

  for (int64_t row = (blockIdx.y * warps + threadIdx.y) * rows_at_once;
       row < rows && column < inner; row += gridDim.y * warps * rows_at_once) {
    P xs[rows_at_once], ds[rows_at_once];
    for (int r = 0; r < rows_at_once; ++r) {
      const int64_t at = min(row + r, rows - 1) * inner + column;
      xs[r] = P::load(hidden + at);
      ds[r] = P::load(d_hidden + at);
    }
#pragma unroll
    for (int r = 0; r < rows_at_once; ++r) {
      if (row + r >= rows) break;
      const auto x = xs[r].floats();
      auto d = ds[r].floats();
      for (int i = 0; i < P::size; ++i) sums[i] += d[i] *= quick_gelu_slope(x[i]);
      P::of(d).store(d_hidden + (row + r) * inner + column);
    }
  }
  store_block_sums<32 * warps>(partials + int64_t{blockIdx.y} * inner + strip, sums,
                               min(32 * P::size, inner - strip));
}
// [endregion]

void gelu_backward_with_sums(Context& context, Tensor d_hidden, Tensor d_bias, Tensor hidden) {
  const Span span(context, "gelu backward");
  const int64_t rows = hidden.size(0), inner = hidden.size(1);
  launch_for(hidden.type, [&](auto element) {
    using Element = decltype(element);
    const auto kernel = gelu_backward_sums_kernel<Element>;
    const int strips = blocks_for(inner, 32 * Packed128<Element>::size);
    const int resident = resident_blocks(context.properties().sm_count, kernel, 32 * warps);
    const int bands = std::clamp<int>(resident / strips, 1, blocks_for(rows, warps * rows_at_once));
    const Scratch partials(context, {bands, 1, inner});
    kernel<<<dim3(strips, bands), dim3(32, warps)>>>(d_hidden.as<Element>(), partials.floats(),
                                                     hidden.as<Element>(), rows, inner);
    add_partial_sums({d_bias}, partials);
  });
}

}  // namespace

void mlp_backward_bias(Context& context, Tensor d_in, const MlpWeights& d_weights, Tensor d_out,
                       const MlpSaved& saved, Tensor in, const MlpWeights& weights) {
  const Scratch d_hidden(context, saved.hidden.shape, in.type);
  tuned_linear_backward(context, d_hidden, d_weights.down, {}, d_out, saved.activated,
                        weights.down);
  gelu_backward_with_sums(context, d_hidden, d_weights.up_bias, saved.hidden);
  tuned_linear_backward(context, d_in, d_weights.up, {}, d_hidden, in, weights.up);
}

}  // namespace pop::fast
