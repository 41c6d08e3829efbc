#include "02_lstm_cell/linear.hpp"

#include "02_lstm_cell/column_sums.hpp"
#include "02_lstm_cell/matmul.hpp"
#include "02_lstm_cell/matrix.hpp"
#include "common/flavour.hpp"

namespace pop {
namespace {

// [region linear]
void forward(Context& context, Tensor out, Tensor in, Tensor weight, Tensor bias) {
  matmul(context, out, in, weight, bias);
}

void backward(Context& context, Tensor d_in, Tensor d_weight, Tensor d_bias, Tensor d_out,
              Tensor in, Tensor weight) {
  if (d_bias) add_column_sums(context, d_bias, d_out);
  if (d_weight && rows_contiguous(d_weight)) {
    matmul(context, d_weight, in.transposed(), d_out, d_weight);
  } else if (d_weight) {  // a transposed view: the same equation, with both sides transposed
    matmul(context, d_weight.transposed(), d_out.transposed(), in, d_weight.transposed());
  }
  if (d_in) matmul(context, d_in, d_out, weight.transposed());
}
// [endregion]

bool fp8_forward(const Context& context, Tensor out, Tensor in, Tensor weight, Tensor bias) {
  return fast::gains_from_fp8(context, in, weight) && out.type == Type::bf16 && rows_aligned(out) &&
         out.shape == Shape{in.size(0), weight.size(1)} &&
         (!bias ||
          (bias.shape == Shape{out.size(1)} && bias.type == out.type && rows_aligned(bias)));
}

bool fp8_backward(const Context& context, Tensor d_in, Tensor d_weight, Tensor, Tensor d_out,
                  Tensor in, Tensor weight) {
  return fp8_forward(context, d_out, in, weight, {}) && d_in.shape == in.shape &&
         rows_aligned(d_in) && d_weight.shape == weight.shape && rows_aligned(as_stored(d_weight));
}

}  // namespace

// Rounding a tensor costs a pass over it. That pays only if each of its numbers then takes part in
// enough multiplications.
bool fast::gains_from_fp8(const Context& context, Tensor in, Tensor weight) {
  if (context.settings().precision != Precision::fp8) return false;
  for (const Tensor& x : {in, as_stored(weight)}) {
    if (x.type != Type::bf16 || !rows_aligned(x) || x.size(0) % 16 || x.size(1) % 16) return false;
  }
  return in.size(1) == weight.size(0) && in.size(0) >= 2048 &&
         weight.count() >= 512 * (weight.size(0) + weight.size(1));
}

void linear(Context& context, Tensor out, Tensor in, Tensor weight, Tensor bias) {
  static const Versions<Linear> versions{
      "linear",
      {{"product", Path::cpu_plain, forward},
       {"product", Path::gpu_plain, forward},
       {"fp8", Path::gpu_fast, IF_CUDA(fast::linear_fp8), fp8_forward}}};
  expect_on_device(context, versions.operation, out, in, weight, bias);
  out = out.matrix();
  in = in.matrix();
  versions.pick(context, out, in, weight, bias).code(context, out, in, weight, bias);
}

void linear_backward(Context& context, Tensor d_in, Tensor d_weight, Tensor d_bias, Tensor d_out,
                     Tensor in, Tensor weight) {
  static const Versions<LinearBackward> versions{
      "linear backward",
      {{"products", Path::cpu_plain, backward},
       {"products", Path::gpu_plain, backward},
       {"fp8", Path::gpu_fast, IF_CUDA(fast::linear_backward_fp8), fp8_backward}}};
  expect_on_device(context, versions.operation, d_in, d_weight, d_bias, d_out, in, weight);
  if (d_in) d_in = d_in.matrix();
  d_out = d_out.matrix();
  in = in.matrix();
  versions.pick(context, d_in, d_weight, d_bias, d_out, in, weight)
      .code(context, d_in, d_weight, d_bias, d_out, in, weight);
}

}  // namespace pop
