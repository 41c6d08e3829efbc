// The forward pass of rungs 3 and 4, up to the results in registers.
#pragma once

#include "05_gpt_mini/fast/norm_team.cuh"

namespace pop::fast {

// A thread's share of an f32 parameter, in wide loads.
template <class Floats>
__device__ Floats own_parameters(const float* from, int column, bool inside) {
  return inside && from ? *reinterpret_cast<const Floats*>(from + column) : Floats{};
}

// [region four]
// A team takes the four rows from `row` on, which are of one sequence. Their loads are under way
// together, and they share one mask. It stores their sums, and leaves them in x.
template <bool drops, class Element, class Floats>
__device__ void add_four_rows(Floats (&x)[4], const NormForward<Element>& n, int row) {
  using P = Packed128<Element>;
  const int column = threadIdx.x * P::size;
  const bool inside = column < n.width;

  P branch[4] = {}, stream[4] = {};
#pragma unroll
  for (int r = 0; r < 4; ++r) {
    if (inside) branch[r] = P::load(n.branch + n.start(row + r) + column);
    if (inside && n.stream) stream[r] = P::load(n.stream + n.start(row + r) + column);
  }
  const Floats branch_bias = own_parameters<Floats>(n.branch_bias, column, inside);
  const RowMask mask = drops ? RowMask{n.mask(row), n.first_element(row)} : RowMask{};
  // [endregion]

#pragma unroll
  for (int r = 0; r < 4; ++r) {
    x[r] = branch[r].floats();
    const Floats old = stream[r].floats();
    for (int i = 0; i < P::size; ++i) x[r][i] += branch_bias[i];
    if (drops) mask.drop(x[r].values, r * n.width + column);
    for (int i = 0; i < P::size; ++i) x[r][i] += old[i];
    const P sum = P::of(x[r]);
    if (inside) sum.store(n.sum + n.start(row + r) + column);
    x[r] = sum.floats();  // rounded, as backward will find it
  }
}

// The four rows also share their two barriers.
template <bool drops, class Element, class Floats>
__device__ void norm_four_rows(Floats (&x)[4], const NormForward<Element>& n, Team& team, int row) {
  using P = Packed128<Element>;
  const int column = threadIdx.x * P::size;
  const bool inside = column < n.width;
  const float per_column = 1.0f / n.width;
  add_four_rows<drops>(x, n, row);

  float mean[4] = {}, squares[4] = {};
#pragma unroll
  for (int r = 0; r < 4; ++r) {
    for (int i = 0; i < P::size; ++i) mean[r] += x[r][i];
  }
  team.sum(mean);

#pragma unroll
  for (int r = 0; r < 4; ++r) {
    mean[r] *= per_column;
    for (int i = 0; i < P::size; ++i) x[r][i] -= mean[r];
    for (int i = 0; i < P::size; ++i) squares[r] += x[r][i] * x[r][i];
    if (!inside) squares[r] = 0;
  }
  team.sum(squares);

  const Floats weight = own_parameters<Floats>(n.weight, column, inside);
  const Floats bias = own_parameters<Floats>(n.bias, column, inside);
#pragma unroll
  for (int r = 0; r < 4; ++r) {
    const float rstd = rsqrtf(squares[r] * per_column + norm_epsilon);
    for (int i = 0; i < P::size; ++i) x[r][i] = x[r][i] * rstd * weight[i] + bias[i];
    if (threadIdx.x < 2) n.statistics[2 * (row + r) + threadIdx.x] = threadIdx.x ? rstd : mean[r];
  }
}

}  // namespace pop::fast
