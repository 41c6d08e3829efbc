// The linear layer as tuned code calls it: in fp8, if the context asks for that and it pays.
#pragma once

#include "02_lstm_cell/linear.hpp"
#include "02_lstm_cell/versions.hpp"

namespace pop::fast {

void tuned_linear(Context& context, Tensor out, Tensor in, Tensor weight, Tensor bias = {});
decltype(linear_backward) tuned_linear_backward;

bool gains_from_fp8(const Context& context, Tensor in, Tensor weight);
decltype(linear) linear_fp8;  // these two take matrices
decltype(linear_backward) linear_backward_fp8;

}  // namespace pop::fast
