// Layer norm brings each token's vector to mean 0 and variance 1, and then lets the model choose a
// scale and a shift for each column. For one row:
//
//   mean = average(in)       rstd = 1 / sqrt(average((in - mean)²) + epsilon)
//   unit = (in - mean) * rstd
//   out  = unit * weight + bias
//
//   in, out       [rows, width]
//   weight, bias  [width]
//   statistics    [rows, 2]: each row's mean and rstd, saved for backward
#pragma once

#include "common/versions.hpp"

namespace pop {

constexpr float norm_epsilon = 1e-5f;

using LayerNorm = void(Context&, Tensor out, Tensor statistics, Tensor in, Tensor weight,
                       Tensor bias);
using LayerNormBackward = void(Context&, Tensor d_in, Tensor d_weight, Tensor d_bias, Tensor d_out,
                               Tensor statistics, Tensor in, Tensor weight);
const Versions<LayerNorm>& layer_norm_versions();
const Versions<LayerNormBackward>& layer_norm_backward_versions();

inline void layer_norm(Context& context, Tensor out, Tensor statistics, Tensor in, Tensor weight,
                       Tensor bias) {
  layer_norm_versions().run(context, out, statistics, in, weight, bias);
}

// With d_unit = d_out * weight:
//
//   d_in     += rstd * (d_unit - average(d_unit) - unit * average(d_unit * unit))
//   d_weight += the sum over the rows of d_out * unit
//   d_bias   += the sum over the rows of d_out
//
// It adds to d_in because `in` is the residual stream, which has other readers too.
inline void layer_norm_backward(Context& context, Tensor d_in, Tensor d_weight, Tensor d_bias,
                                Tensor d_out, Tensor statistics, Tensor in, Tensor weight) {
  layer_norm_backward_versions().run(context, d_in, d_weight, d_bias, d_out, statistics, in,
                                     weight);
}

}  // namespace pop
