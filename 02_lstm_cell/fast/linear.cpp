#include "02_lstm_cell/fast/linear.hpp"

#include "02_lstm_cell/versions.hpp"
#include "common/flavour.hpp"

namespace pop::fast {
namespace {

const auto forward_in_fp8 = IF_CUDA(linear_fp8);
const auto backward_in_fp8 = IF_CUDA(linear_backward_fp8);

bool suits_fp8(const Context& context, Tensor out, Tensor in, Tensor weight, Tensor bias) {
  return gains_from_fp8(context, in, weight) && out.type == Type::bf16 && rows_aligned(out) &&
         out.shape == Shape{in.size(0), weight.size(1)} &&
         (!bias ||
          (bias.shape == Shape{out.size(1)} && bias.type == out.type && rows_aligned(bias)));
}

}  // namespace

// Rounding a tensor to fp8 costs a pass over it. That pays only if each of its numbers then takes
// part in enough multiplications. The emulator gains nothing either way, and runs only small sizes.
bool gains_from_fp8(const Context& context, Tensor in, Tensor weight) {
  if (context.settings().precision != Precision::fp8 || !context.tuned("matmul")) return false;
  if (in.type == Type::byte) in.type = Type::bf16;  // rounded already: see fp8/rounded.hpp
  for (const Tensor& x : {in, as_stored(weight)}) {
    if (x.type != Type::bf16 || !rows_aligned(x) || x.size(0) % 16 || x.size(1) % 16) return false;
  }
  const bool large =
      in.size(0) >= 2048 && weight.count() >= 512 * (weight.size(0) + weight.size(1));
  return in.size(1) == weight.size(0) && (large || (context.emulated() && in.count() > 0));
}

void tuned_linear(Context& context, Tensor out, Tensor in, Tensor weight, Tensor bias) {
  expect_on_device(context, "linear", out, in, weight, bias);
  out = out.matrix();
  in = in.matrix();
  const bool fp8 = suits_fp8(context, out, in, weight, bias);
  (fp8 ? forward_in_fp8 : linear)(context, out, in, weight, bias);
}

void tuned_linear_backward(Context& context, Tensor d_in, Tensor d_weight, Tensor d_bias,
                           Tensor d_out, Tensor in, Tensor weight) {
  expect_on_device(context, "linear_backward", d_in, d_weight, d_bias, d_out, in, weight);
  if (d_in) d_in = d_in.matrix();
  d_out = d_out.matrix();
  in = in.matrix();
  const bool fp8 = suits_fp8(context, d_out, in, weight, {}) && d_in.shape == in.shape &&
                   rows_aligned(d_in) && d_weight.shape == weight.shape &&
                   rows_aligned(as_stored(d_weight));
  (fp8 ? backward_in_fp8 : linear_backward)(context, d_in, d_weight, d_bias, d_out, in, weight);
}

}  // namespace pop::fast
