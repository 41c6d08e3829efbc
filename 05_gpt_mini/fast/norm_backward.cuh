// The backward pass of rung 2. Stage 06 uses it too, for a norm that is not `centred`: that one
// subtracts no mean, has no biases, and keeps one statistic for each row.
#pragma once

#include "05_gpt_mini/fast/norm_team.cuh"
#include "05_gpt_mini/fast/partial_sums.cuh"
#include "common/buffer.hpp"

namespace pop::fast {

// [region backward]
template <class Element, bool drops, bool centred>
__global__ void __launch_bounds__(most_team_threads) norm_backward_kernel(NormBackward<Element> n) {
  using P = Packed128<Element>;
  const int column = threadIdx.x * P::size;
  const bool inside = column < n.width;
  const auto weight = P::parameters(inside ? n.weight : nullptr, column);
  const float per_column = 1.0f / n.width;
  float d_branch_bias[P::size] = {}, d_weight[P::size] = {}, d_bias[P::size] = {};

  struct Row {
    P sum, d_normed, d_stream;
    float mean, rstd;
  } next{};
  const auto fetch = [&](int row) {
    if (row < 0 || !inside) return;
    const int64_t at = n.start(row) + column;
    next = {P::load(n.sum + at), P::load(n.d_normed + at), P::load(n.d_stream + at),
            centred ? n.statistics[2 * row] : 0, n.statistics[centred ? 2 * row + 1 : row]};
  };

  Team team;
  RowMasks masks;
  fetch(Team::first_row(n.rows));
  for (int row = Team::first_row(n.rows); row >= 0; row -= Team::row_step()) {
    const Row now = next;
    fetch(row - Team::row_step());

    auto unit = now.sum.floats(), d_sum = now.d_stream.floats();
    const auto d_normed = now.d_normed.floats();
    float sums[centred ? 2 : 1] = {};  // of d_unit * unit, and of d_unit
    for (int i = 0; i < P::size; ++i) {
      unit[i] = (unit[i] - now.mean) * now.rstd;
      const float d_unit = d_normed[i] * weight[i];
      sums[0] += d_unit * unit[i];
      if constexpr (centred) sums[1] += d_unit;
      d_sum[i] += now.rstd * d_unit;
      d_weight[i] += d_normed[i] * unit[i];
      d_bias[i] += d_normed[i];
    }
    team.sum(sums);
    const RowMask mask = drops ? masks.next(n, row) : RowMask{};
    if (!inside) continue;

    const float stretch = now.rstd * sums[0] * per_column;
    float shift = 0;
    if constexpr (centred) shift = now.rstd * sums[1] * per_column;
    for (int i = 0; i < P::size; ++i) d_sum[i] -= shift + unit[i] * stretch;
    P::of(d_sum).store(n.d_stream + n.start(row) + column);
    if (drops) mask.drop(d_sum.values, column);
    if (n.d_branch != n.d_stream) P::of(d_sum).store(n.d_branch + n.start(row) + column);
    for (int i = 0; i < P::size; ++i) d_branch_bias[i] += d_sum[i];
  }

  float* partials = n.partials + int64_t{3} * blockIdx.x * n.width;
  store_block_sums<most_team_threads>(partials + n.width, d_weight, n.width);
  if constexpr (centred) {
    store_block_sums<most_team_threads>(partials, d_branch_bias, n.width);
    store_block_sums<most_team_threads>(partials + 2 * n.width, d_bias, n.width);
  }
}
// [endregion]

template <bool centred>
void launch_norm_backward(Context& context, Tensor d_stream, Tensor d_branch,
                          const NormWeights& d_weights, Tensor d_normed, const Normed& saved,
                          const NormWeights& weights, const Dropout& dropout) {
  launch_for(d_stream.type, [&](auto element) {
    using Element = decltype(element);
    const auto kernel = dropout.active() ? norm_backward_kernel<Element, true, centred>
                                         : norm_backward_kernel<Element, false, centred>;
    const dim3 block = block_of_teams(d_stream, most_team_threads / 2);
    const int blocks = blocks_of(context, kernel, block, d_stream);
    const Scratch partials(context, {blocks, 3, d_stream.size(2)});
    kernel<<<blocks, block>>>(
        NormBackward<Element>(d_stream, d_branch, partials, d_normed, saved, weights, dropout));
    add_partial_sums({d_weights.branch_bias, d_weights.weight, d_weights.bias}, partials);
  });
}

}  // namespace pop::fast
