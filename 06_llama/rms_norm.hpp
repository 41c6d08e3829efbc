// RMSNorm (Zhang and Sennrich, 2019) divides each token's vector by its root mean square, and lets
// the model choose a scale for each column. It is layer norm with no mean and no bias. For one row:
//
//   rrms = 1 / sqrt(average(in²) + epsilon)
//   unit = in * rrms
//   out  = unit * weight
//
//   in, out  [rows, width]
//   weight   f32 [width]
//   rrms     f32 [rows]: the reciprocal of the root mean square, saved for backward
#pragma once

#include <optional>

#include "common/buffer.hpp"
#include "common/versions.hpp"

namespace pop {

using RmsNorm = void(Context&, Tensor out, Tensor rrms, Tensor in, Tensor weight, float epsilon);
using RmsNormBackward = void(Context&, Tensor d_in, Tensor d_weight, Tensor d_out, Tensor rrms,
                             Tensor in, Tensor weight);
const Versions<RmsNorm>& rms_norm_versions();
const Versions<RmsNormBackward>& rms_norm_backward_versions();

inline void rms_norm(Context& context, Tensor out, Tensor rrms, Tensor in, Tensor weight,
                     float epsilon) {
  rms_norm_versions().run(context, out, rrms, in, weight, epsilon);
}

// With d_unit = d_out * weight:
//
//   d_in     += rrms * (d_unit - unit * average(d_unit * unit))
//   d_weight += the sum over the rows of d_out * unit
//
// It adds to d_in because `in` is the residual stream, which has other readers too. If the weight
// is frozen, d_weight is left out, and what the kernel finds for it on the way is dropped.
inline void rms_norm_backward(Context& context, Tensor d_in, Tensor d_weight, Tensor d_out,
                              Tensor rrms, Tensor in, Tensor weight) {
  std::optional<Scratch> dropped;
  if (!d_weight) {
    d_weight = dropped.emplace(context, weight.shape);
    zero(d_weight);
  }
  rms_norm_backward_versions().run(context, d_in, d_weight, d_out, rrms, in, weight);
}

}  // namespace pop
