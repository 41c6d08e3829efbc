// Rung 2: a row lives in the registers of a team of warps, so it is read once, 16 bytes at a time.
// Each thread asks for its part of the next row before it works on this one, so that the memory
// always has requests to serve.
#include "05_gpt_mini/fast/norm_team.cuh"
#include "05_gpt_mini/fast/partial_sums.cuh"
#include "common/buffer.hpp"

namespace pop::fast {
namespace {

// __launch_bounds__ limits each thread's registers, so that two blocks fit on an SM.
// [region forward]
template <class Element, bool drops>
__global__ void __launch_bounds__(1024) norm_kernel(NormForward<Element> n) {
  using P = Packed128<Element>;
  const int column = threadIdx.x * P::size;
  const bool inside = column < n.width;  // the others only take part in the sums, with zeros
  const auto branch_bias = P::parameters(inside ? n.branch_bias : nullptr, column);
  const auto weight = P::parameters(inside ? n.weight : nullptr, column);
  const auto bias = P::parameters(inside ? n.bias : nullptr, column);
  const float per_column = 1.0f / n.width;

  P stream{}, branch{};
  const auto fetch = [&](int row) {
    if (row < 0 || !inside) return;
    if (n.stream) stream = P::load(n.stream + n.start(row) + column);
    branch = P::load(n.branch + n.start(row) + column);
  };

  Team team;
  RowMasks masks;
  fetch(Team::first_row(n.rows));
  for (int row = Team::first_row(n.rows); row >= 0; row -= Team::row_step()) {
    auto x = branch.floats();
    const auto old = stream.floats();
    fetch(row - Team::row_step());

    for (int i = 0; i < P::size; ++i) x[i] += branch_bias[i];
    if (drops) masks.next(n, row).drop(x.values, column);
    for (int i = 0; i < P::size; ++i) x[i] += old[i];
    const P sum = P::of(x);
    if (inside) sum.store(n.sum + n.start(row) + column);
    x = sum.floats();  // rounded, as backward will find it

    float total[1] = {};
    for (int i = 0; i < P::size; ++i) total[0] += x[i];
    team.sum(total);
    const float mean = total[0] * per_column;

    float squares[1] = {};
    for (int i = 0; i < P::size; ++i) squares[0] += (x[i] - mean) * (x[i] - mean);
    if (!inside) squares[0] = 0;
    team.sum(squares);
    const float rstd = rsqrtf(squares[0] * per_column + norm_epsilon);

    for (int i = 0; i < P::size; ++i) x[i] = (x[i] - mean) * rstd * weight[i] + bias[i];
    if (inside) P::of(x).store(n.normed + n.start(row) + column);
    if (threadIdx.x < 2) n.statistics[2 * row + threadIdx.x] = threadIdx.x == 0 ? mean : rstd;
  }
}
// [endregion]

// [region backward]
template <class Element, bool drops>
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
            n.statistics[2 * row], n.statistics[2 * row + 1]};
  };

  Team team;
  RowMasks masks;
  fetch(Team::first_row(n.rows));
  for (int row = Team::first_row(n.rows); row >= 0; row -= Team::row_step()) {
    const Row now = next;
    fetch(row - Team::row_step());

    auto unit = now.sum.floats(), d_sum = now.d_stream.floats();
    const auto d_normed = now.d_normed.floats();
    float sums[2] = {};  // of d_unit, and of d_unit * unit
    for (int i = 0; i < P::size; ++i) {
      unit[i] = (unit[i] - now.mean) * now.rstd;
      const float d_unit = d_normed[i] * weight[i];
      sums[0] += d_unit;
      sums[1] += d_unit * unit[i];
      d_sum[i] += now.rstd * d_unit;
      d_weight[i] += d_normed[i] * unit[i];
      d_bias[i] += d_normed[i];
    }
    team.sum(sums);
    const RowMask mask = drops ? masks.next(n, row) : RowMask{};
    if (!inside) continue;

    const float shift = now.rstd * sums[0] * per_column, stretch = now.rstd * sums[1] * per_column;
    for (int i = 0; i < P::size; ++i) d_sum[i] -= shift + unit[i] * stretch;
    P::of(d_sum).store(n.d_stream + n.start(row) + column);
    if (drops) mask.drop(d_sum.values, column);
    if (n.d_branch != n.d_stream) P::of(d_sum).store(n.d_branch + n.start(row) + column);
    for (int i = 0; i < P::size; ++i) d_branch_bias[i] += d_sum[i];
  }

  float* partials = n.partials + int64_t{3} * blockIdx.x * n.width;
  store_block_sums<most_team_threads>(partials, d_branch_bias, n.width);
  store_block_sums<most_team_threads>(partials + n.width, d_weight, n.width);
  store_block_sums<most_team_threads>(partials + 2 * n.width, d_bias, n.width);
}
// [endregion]

// As many blocks as run at once, but no more than have rows to work on.
template <class Kernel>
int blocks_of(const Context& context, Kernel kernel, dim3 block, Tensor rows) {
  return std::min<int>(resident_blocks(context.properties().sm_count, kernel, block.x * block.y),
                       blocks_for(rows.matrix().size(0), block.y));
}

}  // namespace

void norm_wide(Context& context, const Normed& out, Tensor stream, Tensor branch,
               const NormWeights& weights, const Dropout& dropout) {
  launch_for(branch.type, [&](auto element) {
    using Element = decltype(element);
    const auto kernel = dropout.active() ? norm_kernel<Element, true> : norm_kernel<Element, false>;
    const dim3 block = block_of_teams(branch, 512);
    kernel<<<blocks_of(context, kernel, block, branch), block>>>(
        NormForward<Element>(out, stream, branch, weights, dropout));
  });
}

void norm_backward_wide(Context& context, Tensor d_stream, Tensor d_branch,
                        const NormWeights& d_weights, Tensor d_normed, const Normed& saved,
                        const NormWeights& weights, const Dropout& dropout) {
  launch_for(d_stream.type, [&](auto element) {
    using Element = decltype(element);
    const auto kernel = dropout.active() ? norm_backward_kernel<Element, true>
                                         : norm_backward_kernel<Element, false>;
    const dim3 block = block_of_teams(d_stream, most_team_threads / 2);
    const int blocks = blocks_of(context, kernel, block, d_stream);
    const Scratch partials(context, {blocks, 3, d_stream.size(2)});
    kernel<<<blocks, block>>>(
        NormBackward<Element>(d_stream, d_branch, partials, d_normed, saved, weights, dropout));
    add_partial_sums({d_weights.branch_bias, d_weights.weight, d_weights.bias}, partials);
  });
}

}  // namespace pop::fast
