// This stage's operations: what each asks of its arguments, its versions, and what each one takes.
#include "05_gpt_mini/versions.hpp"

#include "05_gpt_mini/fast/versions.hpp"
#include "common/flavour.hpp"

namespace pop {
namespace {

bool check_gelu(Context&, Tensor out, Tensor in) {
  expect_shape("out", out, in.shape);
  expect(in.dense() && out.type == in.type, "GELU needs dense tensors of one type");
  return true;
}

bool check_gelu_backward(Context& context, Tensor d_in, Tensor d_out, Tensor in) {
  return check_gelu(context, d_in, in) && check_gelu(context, d_out, in);
}

bool check_norm(Context&, Tensor out, Tensor statistics, Tensor in, Tensor weight, Tensor bias) {
  expect(in.rank() == 2 && in.dense() && in.size(1) > 0, "layer norm needs a dense matrix");
  expect_shape("statistics", statistics, {in.size(0), 2});
  expect_shape("weight", weight, {in.size(1)});
  expect_shape("bias", bias, {in.size(1)});
  expect_shape("out", out, in.shape);
  return true;
}

bool check_norm_backward(Context& context, Tensor d_in, Tensor d_weight, Tensor d_bias,
                         Tensor d_out, Tensor statistics, Tensor in, Tensor weight) {
  expect_shape("d_out", d_out, in.shape);
  expect_shape("d_weight", d_weight, weight.shape);
  return check_norm(context, d_in, statistics, in, weight, d_bias);
}

bool adds_whole_packs(const Context&, Tensor sum, Tensor stream, Tensor branch, Tensor branch_bias,
                      const Dropout&) {
  return !branch_bias && sum[0].bytes() % 16 == 0 && fast::start_on_packs(sum, stream, branch);
}

bool adds_no_bias(const Context&, Tensor, Tensor, Tensor, Tensor branch_bias, const Dropout&) {
  return !branch_bias;
}

}  // namespace

bool check_dropout_add(Context&, Tensor sum, Tensor stream, Tensor branch, Tensor branch_bias,
                       const Dropout&) {
  expect(sum.rank() == 3 && sum.dense() && sum.count() > 0,
         "the residual stream is a dense [batch, length, width], not ", sum.shape);
  expect(sum.size(1) * sum.size(2) <= UINT32_MAX, "a sequence is too large for a dropout mask");
  for (const Tensor& term : {stream ? stream : branch, branch}) {
    expect_shape("what is added", term, sum.shape);
    expect(term.type == sum.type, "what is added should be ", sum.type, ", not ", term.type);
  }
  if (branch_bias) expect_shape("branch_bias", branch_bias, {sum.size(2)});
  return true;
}

const Versions<Gelu>& gelu_versions() {
  static const Versions<Gelu> versions{"gelu",
                                       {{"reference", Path::cpu_plain, cpu::gelu},
                                        {"threads, vectors", Path::cpu_fast, fast::gelu_vectors},
                                        {"plain", Path::gpu_plain, IF_GPU_F32(gpu::gelu)},
                                        {"1 wide", Path::gpu_fast, IF_CUDA(fast::gelu_wide)}},
                                       check_gelu};
  return versions;
}

const Versions<GeluBackward>& gelu_backward_versions() {
  static const Versions<GeluBackward> versions{
      "gelu backward",
      {{"reference", Path::cpu_plain, cpu::gelu_backward},
       {"threads, vectors", Path::cpu_fast, fast::gelu_backward_vectors},
       {"plain", Path::gpu_plain, IF_GPU_F32(gpu::gelu_backward)},
       {"1 wide", Path::gpu_fast, IF_CUDA(fast::gelu_backward_wide)}},
      check_gelu_backward};
  return versions;
}

const Versions<LayerNorm>& layer_norm_versions() {
  static const Versions<LayerNorm> versions{
      "layer norm",
      {{"reference", Path::cpu_plain, cpu::layer_norm},
       {"plain", Path::gpu_plain, IF_GPU_F32(gpu::layer_norm)}},
      check_norm};
  return versions;
}

const Versions<LayerNormBackward>& layer_norm_backward_versions() {
  static const Versions<LayerNormBackward> versions{
      "layer norm backward",
      {{"reference", Path::cpu_plain, cpu::layer_norm_backward},
       {"plain", Path::gpu_plain, IF_GPU_F32(gpu::layer_norm_backward)}},
      check_norm_backward};
  return versions;
}

const Versions<DropoutAdd>& dropout_add_versions() {
  static const Versions<DropoutAdd> versions{
      "dropout, add",
      {{"reference", Path::cpu_plain, cpu::dropout_add},
       {"threads, vectors", Path::cpu_fast, fast::dropout_add_vectors, adds_no_bias},
       {"plain", Path::gpu_plain, IF_GPU_F32(gpu::dropout_add)},
       {"wide", Path::gpu_fast, IF_CUDA(fast::dropout_add_wide), adds_whole_packs}},
      check_dropout_add};
  return versions;
}

}  // namespace pop
