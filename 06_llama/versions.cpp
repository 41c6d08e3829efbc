// This stage's operations: what each asks of its arguments, and its versions.
#include "06_llama/versions.hpp"

#include "common/flavour.hpp"

namespace pop {
namespace {

void expect_like(const char* name, const Tensor& tensor, const Tensor& other) {
  expect_shape(name, tensor, other.shape);
  expect(tensor.type == other.type, name, " should be ", other.type, ", not ", tensor.type);
}

void expect_f32(const char* name, const Tensor& tensor, const Shape& shape) {
  expect_shape(name, tensor, shape);
  expect(tensor.type == Type::f32, name, " should be f32, not ", tensor.type);
}

bool check_norm(Context&, Tensor out, Tensor rrms, Tensor in, Tensor weight, float) {
  expect(in.rank() == 2 && in.dense() && in.size(1) > 0, "RMSNorm needs a dense matrix");
  expect_like("out", out, in);
  expect_f32("rrms", rrms, {in.size(0)});
  expect_f32("weight", weight, {in.size(1)});
  return in.count() > 0;
}

bool check_norm_backward(Context& context, Tensor d_in, Tensor d_weight, Tensor d_out, Tensor rrms,
                         Tensor in, Tensor weight) {
  expect_like("d_out", d_out, in);
  expect_like("d_weight", d_weight, weight);
  return check_norm(context, d_in, rrms, in, weight, 0);
}

bool check_rope_table(Context&, Tensor table, const RopeFrequencies&, Offset) {
  expect(table.rank() == 2 && table.size(1) % 2 == 0,
         "RoPE's table is [length, an even head size], not ", table.shape);
  expect_f32("RoPE's table", table, table.shape);
  return table.count() > 0;
}

bool check_rope(Context&, Tensor x, Tensor table) {
  if (!table) return false;
  expect(x.rank() == 4 && x.dense() && x.size(3) % 2 == 0,
         "RoPE needs a dense [batch, length, heads, an even head size], not ", x.shape);
  expect_f32("RoPE's table", table, {x.size(1), x.size(3)});
  return x.count() > 0;
}

bool check_swiglu(Context&, Tensor out, Tensor gate, Tensor up) {
  expect(gate.dense(), "SwiGLU needs dense tensors");
  expect_like("up", up, gate);
  expect_like("out", out, gate);
  return out.count() > 0;
}

bool check_swiglu_backward(Context& context, Tensor d_gate, Tensor d_up, Tensor d_out, Tensor gate,
                           Tensor up) {
  expect_like("d_gate", d_gate, gate);
  expect_like("d_up", d_up, gate);
  return check_swiglu(context, d_out, gate, up);
}

}  // namespace

const Versions<RmsNorm>& rms_norm_versions() {
  static const Versions<RmsNorm> versions{
      "RMSNorm",
      {{"reference", Path::cpu_plain, cpu::rms_norm},
       {"threads, vectors", Path::cpu_fast, fast::rms_norm_vectors},
       {"plain", Path::gpu_plain, IF_GPU_F32(gpu::rms_norm)},
       {"1 wide", Path::gpu_fast, IF_CUDA(fast::rms_norm_wide)}},
      check_norm};
  return versions;
}

const Versions<RmsNormBackward>& rms_norm_backward_versions() {
  static const Versions<RmsNormBackward> versions{
      "RMSNorm backward",
      {{"reference", Path::cpu_plain, cpu::rms_norm_backward},
       {"threads, vectors", Path::cpu_fast, fast::rms_norm_backward_vectors},
       {"plain", Path::gpu_plain, IF_GPU_F32(gpu::rms_norm_backward)},
       {"1 wide", Path::gpu_fast, IF_CUDA(fast::rms_norm_backward_wide)}},
      check_norm_backward};
  return versions;
}

const Versions<RopeTable>& rope_table_versions() {
  static const Versions<RopeTable> versions{"RoPE table",
                                            {{"reference", Path::cpu_plain, cpu::rope_table},
                                             {"plain", Path::gpu_plain, IF_GPU(gpu::rope_table)}},
                                            check_rope_table};
  return versions;
}

const Versions<Rope>& rope_versions() {
  static const Versions<Rope> versions{"RoPE",
                                       {{"reference", Path::cpu_plain, cpu::rope},
                                        {"threads, vectors", Path::cpu_fast, fast::rope_vectors},
                                        {"plain", Path::gpu_plain, IF_GPU_F32(gpu::rope)},
                                        {"1 wide", Path::gpu_fast, IF_CUDA(fast::rope_wide)}},
                                       check_rope};
  return versions;
}

const Versions<Rope>& rope_backward_versions() {
  static const Versions<Rope> versions{
      "RoPE backward",
      {{"reference", Path::cpu_plain, cpu::rope_backward},
       {"threads, vectors", Path::cpu_fast, fast::rope_backward_vectors},
       {"plain", Path::gpu_plain, IF_GPU_F32(gpu::rope_backward)},
       {"1 wide", Path::gpu_fast, IF_CUDA(fast::rope_backward_wide)}},
      check_rope};
  return versions;
}

const Versions<Swiglu>& swiglu_versions() {
  static const Versions<Swiglu> versions{
      "SwiGLU",
      {{"reference", Path::cpu_plain, cpu::swiglu},
       {"threads, vectors", Path::cpu_fast, fast::swiglu_vectors},
       {"plain", Path::gpu_plain, IF_GPU_F32(gpu::swiglu)},
       {"1 wide", Path::gpu_fast, IF_CUDA(fast::swiglu_wide)}},
      check_swiglu};
  return versions;
}

const Versions<SwigluBackward>& swiglu_backward_versions() {
  static const Versions<SwigluBackward> versions{
      "SwiGLU backward",
      {{"reference", Path::cpu_plain, cpu::swiglu_backward},
       {"threads, vectors", Path::cpu_fast, fast::swiglu_backward_vectors},
       {"plain", Path::gpu_plain, IF_GPU_F32(gpu::swiglu_backward)},
       {"1 wide", Path::gpu_fast, IF_CUDA(fast::swiglu_backward_wide)}},
      check_swiglu_backward};
  return versions;
}

}  // namespace pop
