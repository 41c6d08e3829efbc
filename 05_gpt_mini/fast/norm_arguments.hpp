// The tensors of dropout_add_layer_norm as its tuned versions take them.
#pragma once

#include "05_gpt_mini/fast/versions.hpp"

namespace pop::fast {

struct NormRows {
  int rows, length, width;  // a row is a token; `length` of them make a sequence
  Dropout dropout;

  NormRows(Tensor sum, const Dropout& dropout)
      : rows(sum.size(0) * sum.size(1)), length(sum.size(1)), width(sum.size(2)), dropout(dropout) {
    expect(sum.size(0) * sum.size(1) <= INT32_MAX / 2, "too many tokens for one pass");
  }

  HOST_DEVICE int64_t start(int row) const { return int64_t{row} * width; }
  HOST_DEVICE DropoutMask mask(int row) const { return dropout.mask(row / length); }
  HOST_DEVICE uint32_t first_element(int row) const {  // the row's place in that mask
    return static_cast<uint32_t>(row % length) * width;
  }
};

template <class Element>
struct NormForward : NormRows {
  Element *sum, *normed;
  float* statistics;
  const Element *stream, *branch;
  const float *branch_bias, *weight, *bias;

  NormForward(const Normed& out, Tensor stream, Tensor branch, const NormWeights& weights,
              const Dropout& dropout)
      : NormRows(out.sum, dropout),
        sum(out.sum.as<Element>()),
        normed(out.normed.as<Element>()),
        statistics(out.statistics.floats()),
        stream(stream.as<Element>()),
        branch(branch.as<Element>()),
        branch_bias(weights.branch_bias.floats()),
        weight(weights.weight.floats()),
        bias(weights.bias.floats()) {}
};

template <class Element>
struct NormBackward : NormRows {
  Element *d_stream, *d_branch;
  float* partials;  // [parts, 3, width]: for branch_bias, weight and bias
  const Element *d_normed, *sum;
  const float *statistics, *weight;

  NormBackward(Tensor d_stream, Tensor d_branch, Tensor partials, Tensor d_normed,
               const Normed& saved, const NormWeights& weights, const Dropout& dropout)
      : NormRows(saved.sum, dropout),
        d_stream(d_stream.as<Element>()),
        d_branch(d_branch.as<Element>()),
        partials(partials.floats()),
        d_normed(d_normed.as<Element>()),
        sum(saved.sum.as<Element>()),
        statistics(saved.statistics.floats()),
        weight(weights.weight.floats()) {}
};

}  // namespace pop::fast
