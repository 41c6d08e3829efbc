// Padding has a gradient of zero, but a matmul still multiplies by it, and zero times NaN is NaN.
// So whatever is not finite in a row of padding is set to 0 first. Other numbers are left alone.
#pragma once

#include "03_training_loop/operations/cross_entropy.hpp"

namespace pop {

void clear_padding(Context& context,
                   Tensor rows,      // dense [rows, width], f32 or bf16
                   Tensor targets);  // i32 [rows]: padding is `masked`. With no tensor, all is

using ClearPadding = decltype(clear_padding);

namespace cpu {
ClearPadding clear_padding;
}
namespace gpu {
ClearPadding clear_padding;
}

}  // namespace pop
