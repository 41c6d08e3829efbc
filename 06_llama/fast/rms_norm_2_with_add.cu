// Rung 2: the residual addition and its dropout join the norm that follows them, in the frame of
// stage 05's fused layer norm. With no mean to find, four rows need only one barrier.
#include "05_gpt_mini/fast/norm_backward.cuh"
#include "05_gpt_mini/fast/norm_four_rows.cuh"
#include "06_llama/fast/versions.hpp"

namespace pop::fast {
namespace {

// [region kernel]
// A team of warps takes four rows, and each of its threads 16 bytes of each.
template <class Element, bool drops>
__global__ void __launch_bounds__(most_team_threads)
    add_rms_norm_kernel(NormForward<Element> n, float epsilon) {
  using P = Packed128<Element>;
  const int row = 4 * Team::first_row(n.rows / 4), column = threadIdx.x * P::size;
  if (row < 0) return;
  const bool inside = column < n.width;  // the others hold zeros
  typename P::Floats x[4];
  add_four_rows<drops>(x, n, row);

  float squares[4] = {};
#pragma unroll
  for (int r = 0; r < 4; ++r) {
    for (int i = 0; i < P::size; ++i) squares[r] += x[r][i] * x[r][i];
  }
  const auto weight = own_parameters<typename P::Floats>(n.weight, column, inside);
  const float per_column = 1.0f / n.width;
  Team().sum(squares);

#pragma unroll
  for (int r = 0; r < 4; ++r) {
    const float rrms = rsqrtf(squares[r] * per_column + epsilon);
    for (int i = 0; i < P::size; ++i) x[r][i] *= rrms * weight[i];
    if (inside) P::of(x[r]).store(n.normed + n.start(row + r) + column);
    if (threadIdx.x == 0) n.statistics[row + r] = rrms;
  }
}
// [endregion]

}  // namespace

void add_rms_norm_fours(Context&, const Normed& out, Tensor stream, Tensor branch, Tensor weight,
                        float epsilon, const Dropout& dropout) {
  launch_for(branch.type, [&](auto element) {
    using Element = decltype(element);
    const auto kernel =
        dropout.active() ? add_rms_norm_kernel<Element, true> : add_rms_norm_kernel<Element, false>;
    const NormForward<Element> n(out, stream, branch, {{}, weight, {}}, dropout);
    const dim3 block = block_of_teams(branch, 256);
    kernel<<<blocks_for(n.rows / 4, block.y), block>>>(n, epsilon);
  });
}

void add_rms_norm_backward_wide(Context& context, Tensor d_stream, Tensor d_branch, Tensor d_weight,
                                Tensor d_normed, const Normed& saved, Tensor weight,
                                const Dropout& dropout) {
  launch_norm_backward</*centred=*/false>(context, d_stream, d_branch, {{}, d_weight, {}}, d_normed,
                                          saved, {{}, weight, {}}, dropout);
}

}  // namespace pop::fast
