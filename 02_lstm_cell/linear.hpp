// A linear layer: every row of `in`, one per token, goes through the same weights.
//
//   out = in · weight + bias
//
//   in  [..., inputs]      weight  [inputs, outputs]
//   out [..., outputs]     bias    [outputs], or left out
#pragma once

#include "02_lstm_cell/matmul.hpp"

namespace pop {

// [region linear]
inline void linear(Context& context, Tensor out, Tensor in, Tensor weight, Tensor bias = {}) {
  matmul(context, out.matrix(), in.matrix(), weight, bias);
}

//   d_in      = d_out · weightᵀ
//   d_weight += inᵀ · d_out
//   d_bias   += the sum of the rows of d_out       Any of the three may be left out.
inline void linear_backward(Context& context, Tensor d_in, Tensor d_weight, Tensor d_bias,
                            Tensor d_out, Tensor in, Tensor weight) {
  d_out = d_out.matrix();
  in = in.matrix();
  if (d_bias) add_column_sums(context, d_bias, d_out);
  if (d_weight && rows_contiguous(d_weight)) {
    matmul(context, d_weight, in.transposed(), d_out, d_weight);
  } else if (d_weight) {  // a transposed view: the same equation, with both sides transposed
    matmul(context, d_weight.transposed(), d_out.transposed(), in, d_weight.transposed());
  }
  if (d_in) matmul(context, d_in.matrix(), d_out, weight.transposed());
}
// [endregion]

}  // namespace pop
