// The versions of this stage's operations, by name. versions.cpp puts them in tables.
#pragma once

#include "05_gpt_mini/gelu.hpp"
#include "05_gpt_mini/gpt.hpp"
#include "05_gpt_mini/layer_norm.hpp"
#include "05_gpt_mini/residual.hpp"

namespace pop {

namespace cpu {
Gelu gelu;
GeluBackward gelu_backward;
LayerNorm layer_norm;
LayerNormBackward layer_norm_backward;
DropoutAdd dropout_add;
}  // namespace cpu

namespace gpu {
Gelu gelu;
GeluBackward gelu_backward;
LayerNorm layer_norm;
LayerNormBackward layer_norm_backward;
DropoutAdd dropout_add;
}  // namespace gpu

// The tuned versions are in fast/versions.hpp.

}  // namespace pop
