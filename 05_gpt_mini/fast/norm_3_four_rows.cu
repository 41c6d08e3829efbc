// Rung 3: a team takes four rows at once. In rung 2 a short row is too little work to cover the
// wait for the next, and each row pays for barriers and a dropout mask of its own. It is for
// forward only: in backward four rows need so many registers that too few warps fit on an SM.
#include "05_gpt_mini/fast/norm_four_rows.cuh"

namespace pop::fast {
namespace {

template <class Element, bool drops>
__global__ void __launch_bounds__(most_team_threads) four_rows_kernel(NormForward<Element> n) {
  using P = Packed128<Element>;
  const int row = 4 * Team::first_row(n.rows / 4), column = threadIdx.x * P::size;
  if (row < 0) return;
  Team team;
  typename P::Floats x[4];
  norm_four_rows<drops>(x, n, team, row);
  if (column >= n.width) return;
#pragma unroll
  for (int r = 0; r < 4; ++r) P::of(x[r]).store(n.normed + n.start(row + r) + column);
}

}  // namespace

void norm_fours(Context&, const Normed& out, Tensor stream, Tensor branch,
                const NormWeights& weights, const Dropout& dropout) {
  launch_for(branch.type, [&](auto element) {
    using Element = decltype(element);
    const auto kernel =
        dropout.active() ? four_rows_kernel<Element, true> : four_rows_kernel<Element, false>;
    const NormForward<Element> n(out, stream, branch, weights, dropout);
    const dim3 block = block_of_teams(branch, 256);
    kernel<<<blocks_for(n.rows / 4, block.y), block>>>(n);
  });
}

}  // namespace pop::fast
