// Rung 2: a row lives in the registers of a team of warps, so it is read once, 16 bytes at a time.
// Each thread asks for its part of the next row before it works on this one, so that the memory
// always has requests to serve.
#include "05_gpt_mini/fast/norm_backward.cuh"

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
  launch_norm_backward</*centred=*/true>(context, d_stream, d_branch, d_weights, d_normed, saved,
                                         weights, dropout);
}

}  // namespace pop::fast
