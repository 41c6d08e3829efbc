// The fused operations at their simplest, made of others, and their dispatchers.
#include "02_lstm_cell/fast/linear.hpp"
#include "05_gpt_mini/fast/versions.hpp"
#include "05_gpt_mini/gelu.hpp"

namespace pop {

// [region norm]
void composed::dropout_add_layer_norm(Context& context, const Normed& out, Tensor stream,
                                      Tensor branch, const NormWeights& weights,
                                      const Dropout& dropout) {
  dropout_add(context, out.sum, stream, branch, weights.branch_bias, dropout);
  layer_norm(context, out.normed.matrix(), out.statistics.matrix(), out.sum.matrix(),
             weights.weight, weights.bias);
}
// [endregion]

void composed::dropout_add_layer_norm_backward(Context& context, Tensor d_stream, Tensor d_branch,
                                               const NormWeights& d_weights, Tensor d_normed,
                                               const Normed& saved, const NormWeights& weights,
                                               const Dropout& dropout) {
  layer_norm_backward(context, d_stream.matrix(), d_weights.weight, d_weights.bias,
                      d_normed.matrix(), saved.statistics.matrix(), saved.sum.matrix(),
                      weights.weight);
  if (d_branch.data != d_stream.data) dropout_add(context, d_branch, {}, d_stream, {}, dropout);
  if (d_weights.branch_bias) add_column_sums(context, d_weights.branch_bias, d_branch.matrix());
}

// [region mlp]
void composed::mlp(Context& context, Tensor out, const MlpSaved& saved, Tensor in,
                   const MlpWeights& weights) {
  fast::tuned_linear(context, saved.hidden, in, weights.up, weights.up_bias);
  gelu(context, saved.activated, saved.hidden);
  fast::tuned_linear(context, out, saved.activated, weights.down);
}

void composed::mlp_backward(Context& context, Tensor d_in, const MlpWeights& d_weights,
                            Tensor d_out, const MlpSaved& saved, Tensor in,
                            const MlpWeights& weights) {
  const Scratch d_hidden(context, saved.hidden.shape, in.type);
  fast::tuned_linear_backward(context, d_hidden, d_weights.down, {}, d_out, saved.activated,
                              weights.down);
  gelu_backward(context, d_hidden, d_hidden, saved.hidden);
  fast::tuned_linear_backward(context, d_in, d_weights.up, d_weights.up_bias, d_hidden, in,
                              weights.up);
}
// [endregion]

namespace {

void expect_like(const char* name, Tensor tensor, Tensor sum) {
  expect_shape(name, tensor, sum.shape);
  expect(tensor.type == sum.type, name, " should be ", sum.type, ", not ", tensor.type);
}

void check(const Normed& normed, const NormWeights& weights) {
  const Tensor sum = normed.sum;
  expect_shape("normed", normed.normed, sum.shape);
  expect_shape("statistics", normed.statistics, {sum.size(0), sum.size(1), 2});
  expect_shape("the norm's weight", weights.weight, {sum.size(2)});
  expect_shape("the norm's bias", weights.bias, {sum.size(2)});
  if (weights.branch_bias) expect_shape("branch_bias", weights.branch_bias, {sum.size(2)});
}

// Returns the saved tensors as matrices.
MlpSaved checked(Tensor out, const MlpSaved& saved, Tensor in, const MlpWeights& weights) {
  const int64_t width = in.size(-1), inner = weights.up_bias.count();
  expect(in.dense() && in.count() > 0, "the MLP's input should be dense and not empty");
  expect_shape("the MLP's output", out, in.shape);
  expect_shape("up", weights.up, {width, inner});
  expect_shape("down", weights.down, {inner, width});
  const MlpSaved matrices{saved.hidden.matrix(), saved.activated.matrix()};
  expect_shape("hidden", matrices.hidden, {in.count() / width, inner});
  expect_shape("activated", matrices.activated, matrices.hidden.shape);
  return matrices;
}

}  // namespace

void mlp(Context& context, Tensor out, const MlpSaved& saved, Tensor in,
         const MlpWeights& weights) {
  mlp_versions().run(context, out.matrix(), checked(out, saved, in, weights), in.matrix(), weights);
}

void mlp_backward(Context& context, Tensor d_in, const MlpWeights& d_weights, Tensor d_out,
                  const MlpSaved& saved, Tensor in, const MlpWeights& weights) {
  checked(d_in, saved, in, d_weights);
  mlp_backward_versions().run(context, d_in.matrix(), d_weights, d_out.matrix(),
                              checked(d_out, saved, in, weights), in.matrix(), weights);
}

void dropout_add_layer_norm(Context& context, const Normed& out, Tensor stream, Tensor branch,
                            const NormWeights& weights, const Dropout& dropout) {
  check_dropout_add(context, out.sum, stream, branch, {}, dropout);
  check(out, weights);
  const auto& in_fp8 = dropout_add_layer_norm_versions().rows.back();
  if (!in_fp8.takes(context, out, stream, branch, weights, dropout)) {
    expect_like("normed", out.normed, out.sum);
  }
  dropout_add_layer_norm_versions().run(context, out, stream, branch, weights, dropout);
}

void dropout_add_layer_norm_backward(Context& context, Tensor d_stream, Tensor d_branch,
                                     const NormWeights& d_weights, Tensor d_normed,
                                     const Normed& saved, const NormWeights& weights,
                                     const Dropout& dropout) {
  check_dropout_add(context, saved.sum, d_stream, d_branch, {}, dropout);
  check(saved, weights);
  check(saved, d_weights);
  expect_like("d_normed", d_normed, saved.sum);
  expect(!dropout.active() || d_branch.data != d_stream.data,
         "with dropout, d_branch needs memory of its own");
  dropout_add_layer_norm_backward_versions().run(context, d_stream, d_branch, d_weights, d_normed,
                                                 saved, weights, dropout);
}

}  // namespace pop
