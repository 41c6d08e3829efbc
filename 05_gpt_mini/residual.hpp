// The residual stream runs through the whole model, and each branch adds its result to it:
//
//   sum = stream + dropout(branch + branch_bias)       all [batch, length, width]
//
// The stream and the bias may be left out. Without both, this is its own backward pass.
#pragma once

#include "04_attention/dropout.hpp"
#include "common/versions.hpp"

namespace pop {

using DropoutAdd = void(Context&, Tensor sum, Tensor stream, Tensor branch, Tensor branch_bias,
                        const Dropout& dropout);
const Versions<DropoutAdd>& dropout_add_versions();

inline void dropout_add(Context& context, Tensor sum, Tensor stream, Tensor branch,
                        Tensor branch_bias, const Dropout& dropout) {
  dropout_add_versions().run(context, sum, stream, branch, branch_bias, dropout);
}

}  // namespace pop
