// Rung 1: dropout, the addition and the norm in one kernel, so that no tensor makes a round trip
// through memory between them. It takes any width, and any type of float.
#include <algorithm>

#include "05_gpt_mini/fast/norm_arguments.hpp"
#include "05_gpt_mini/fast/partial_sums.cuh"
#include "05_gpt_mini/fast/versions.hpp"
#include "common/buffer.hpp"
#include "common/gpu/warp.cuh"

namespace pop::fast {
namespace {

constexpr int warps = 8;  // in a block

// [region forward]
// One warp per row. A lane reads back only elements of `sum` that it wrote itself.
template <class Element>
__global__ void norm_kernel(NormForward<Element> n) {
  const int row = blockIdx.x * warps + threadIdx.y;
  if (row >= n.rows) return;
  const int64_t start = n.start(row);
  const DropoutMask mask = n.mask(row);
  Element* x = n.sum + start;

  float total = 0;
  for (int i = threadIdx.x; i < n.width; i += warpSize) {
    const float old = n.stream ? float(n.stream[start + i]) : 0;
    const float added = float(n.branch[start + i]) + (n.branch_bias ? n.branch_bias[i] : 0);
    const Element rounded(old + added * mask.factor(n.first_element(row) + i));
    x[i] = rounded;
    total += float(rounded);
  }
  const float mean = warp_sum(total) / n.width;

  float squares = 0;
  for (int i = threadIdx.x; i < n.width; i += warpSize) {
    squares += (float(x[i]) - mean) * (float(x[i]) - mean);
  }
  const float rstd = rsqrtf(warp_sum(squares) / n.width + norm_epsilon);

  for (int i = threadIdx.x; i < n.width; i += warpSize) {
    n.normed[start + i] = Element((float(x[i]) - mean) * rstd * n.weight[i] + n.bias[i]);
  }
  if (threadIdx.x == 0) {
    n.statistics[2 * row] = mean;
    n.statistics[2 * row + 1] = rstd;
  }
}
// [endregion]

// A warp takes every `parts`-th row, and has partial sums of its own in global memory.
template <class Element>
__global__ void norm_backward_kernel(NormBackward<Element> n, int parts) {
  const int part = blockIdx.x * warps + threadIdx.y;
  if (part >= parts) return;
  float* d_branch_bias = n.partials + int64_t{3} * part * n.width;
  float *d_weight = d_branch_bias + n.width, *d_bias = d_weight + n.width;

  for (int row = part; row < n.rows; row += parts) {
    const int64_t start = n.start(row);
    const Element *x = n.sum + start, *d_y = n.d_normed + start;
    const float mean = n.statistics[2 * row], rstd = n.statistics[2 * row + 1];

    float shift = 0, stretch = 0;
    for (int i = threadIdx.x; i < n.width; i += warpSize) {
      const float d_unit = float(d_y[i]) * n.weight[i];
      shift += d_unit;
      stretch += d_unit * (float(x[i]) - mean) * rstd;
    }
    shift = warp_sum(shift) / n.width;
    stretch = warp_sum(stretch) / n.width;

    const DropoutMask mask = n.mask(row);
    for (int i = threadIdx.x; i < n.width; i += warpSize) {
      const float unit = (float(x[i]) - mean) * rstd, gradient = float(d_y[i]);
      const float d_sum =
          float(n.d_stream[start + i]) + rstd * (gradient * n.weight[i] - shift - unit * stretch);
      const float d_added = d_sum * mask.factor(n.first_element(row) + i);
      n.d_stream[start + i] = Element(d_sum);
      if (n.d_branch != n.d_stream) n.d_branch[start + i] = Element(d_added);
      d_branch_bias[i] += d_added;
      d_weight[i] += gradient * unit;
      d_bias[i] += gradient;
    }
  }
}

}  // namespace

void norm_fused(Context&, const Normed& out, Tensor stream, Tensor branch,
                const NormWeights& weights, const Dropout& dropout) {
  launch_for(branch.type, [&](auto element) {
    const NormForward<decltype(element)> n(out, stream, branch, weights, dropout);
    norm_kernel<<<blocks_for(n.rows, warps), dim3(32, warps)>>>(n);
  });
}

void norm_backward_fused(Context& context, Tensor d_stream, Tensor d_branch,
                         const NormWeights& d_weights, Tensor d_normed, const Normed& saved,
                         const NormWeights& weights, const Dropout& dropout) {
  const int parts =
      std::min<int64_t>(d_stream.matrix().size(0), 2 * warps * context.properties().sm_count);
  const Scratch partials(context, {parts, 3, d_stream.size(2)});
  zero(partials);
  launch_for(d_stream.type, [&](auto element) {
    const NormBackward<decltype(element)> n(d_stream, d_branch, partials, d_normed, saved, weights,
                                            dropout);
    norm_backward_kernel<<<blocks_for(parts, warps), dim3(32, warps)>>>(n, parts);
  });
  add_partial_sums({d_weights.branch_bias, d_weights.weight, d_weights.bias}, partials);
}

}  // namespace pop::fast
