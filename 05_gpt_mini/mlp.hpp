// The multi-layer perceptron: each token's vector, by itself, is widened, bent and narrowed again.
//
//   hidden    = in · up + up_bias
//   activated = gelu(hidden)
//   out       = activated · down
//
// The bias of the second product is added by dropout_add_layer_norm, which comes next.
#pragma once

#include "05_gpt_mini/gelu.hpp"

namespace pop {

// [region contract]
struct MlpWeights {  // of the type context.type(); their gradients are f32
  Tensor up;         // [width, inner]
  Tensor up_bias;    // [inner]
  Tensor down;       // [inner, width]
};

struct MlpSaved {            // for backward
  Tensor hidden, activated;  // [..., inner]
};

// `in` and `out` are dense [..., width].
void mlp(Context& context, Tensor out, const MlpSaved& saved, Tensor in, const MlpWeights& weights);

void mlp_backward(Context& context, Tensor d_in, const MlpWeights& d_weights, Tensor d_out,
                  const MlpSaved& saved, Tensor in, const MlpWeights& weights);
// [endregion]

inline auto tensors_in(const MlpWeights& x) { return std::array{x.up, x.up_bias, x.down}; }
inline auto tensors_in(const MlpSaved& x) { return std::array{x.hidden, x.activated}; }

// The versions take matrices.
using Mlp = decltype(mlp);
using MlpBackward = decltype(mlp_backward);
const Versions<Mlp>& mlp_versions();
const Versions<MlpBackward>& mlp_backward_versions();

namespace composed {  // of simpler operations, on either device
Mlp mlp;
MlpBackward mlp_backward;
}  // namespace composed

}  // namespace pop
