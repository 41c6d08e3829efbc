// The residual stream runs through the whole model. Each attention layer and each MLP is a branch
// that reads a normalised copy of it, and adds its result back. Between two branches stands:
//
//   sum    = stream + dropout(branch + branch_bias)
//   normed = layer_norm(sum, weight, bias)
//
// These steps do almost no arithmetic, so their cost is the bytes that they move. That is why they
// are one operation: a fused version reads and writes each tensor once. The branch's last bias is
// added here because its gradient is a sum over numbers that backward holds in registers anyway.
#pragma once

#include "04_attention/dropout.hpp"
#include "05_gpt_mini/layer_norm.hpp"

namespace pop {

// [region contract]
struct Normed {
  Tensor sum, normed;  // [batch, length, width], of the type context.type()
  Tensor statistics;   // f32 [batch, length, 2]
};

struct NormWeights {
  Tensor branch_bias, weight, bias;  // f32 [width]; the first may be left out
};

// Leave `stream` out where it begins, with the embeddings as the branch. It may be out.sum itself.
void dropout_add_layer_norm(Context& context, const Normed& out, Tensor stream, Tensor branch,
                            const NormWeights& weights, const Dropout& dropout);

// d_stream comes in as the gradient that later layers gave to `sum`, and the norm's share is added
// to it. d_branch is overwritten. With no dropout the two are equal, and may be the same tensor.
void dropout_add_layer_norm_backward(Context& context, Tensor d_stream, Tensor d_branch,
                                     const NormWeights& d_weights, Tensor d_normed,
                                     const Normed& saved, const NormWeights& weights,
                                     const Dropout& dropout);
// [endregion]

// The first line alone, in f32. With neither stream nor bias it is its own backward pass.
void dropout_add(Context& context, Tensor sum, Tensor stream, Tensor branch, Tensor branch_bias,
                 const Dropout& dropout);

inline auto tensors_in(const Normed& x) { return std::array{x.sum, x.normed, x.statistics}; }
inline auto tensors_in(const NormWeights& x) { return std::array{x.branch_bias, x.weight, x.bias}; }

using DropoutAdd = decltype(dropout_add);
using DropoutAddLayerNorm = decltype(dropout_add_layer_norm);
using DropoutAddLayerNormBackward = decltype(dropout_add_layer_norm_backward);
const Versions<DropoutAdd>& dropout_add_versions();
const Versions<DropoutAddLayerNorm>& dropout_add_layer_norm_versions();
const Versions<DropoutAddLayerNormBackward>& dropout_add_layer_norm_backward_versions();

namespace cpu {
DropoutAdd dropout_add;
}
namespace gpu {
DropoutAdd dropout_add;
}
namespace composed {  // of simpler operations, on either device
DropoutAddLayerNorm dropout_add_layer_norm;
DropoutAddLayerNormBackward dropout_add_layer_norm_backward;
}  // namespace composed

}  // namespace pop
