// The fused operations: what each asks of its arguments, its versions, and what each one takes.
#include "06_llama/fast/versions.hpp"

#include "02_lstm_cell/versions.hpp"
#include "05_gpt_mini/fast/decode.hpp"
#include "06_llama/fast/fused_llama.hpp"
#include "common/flavour.hpp"

namespace pop {
namespace {

using fast::fits_a_team, fast::start_on_packs, fast::whole_packs;

void expect_like(const char* name, const Tensor& x, const Shape& shape, Type type) {
  expect_shape(name, x, shape);
  expect(x.type == type, name, " should be ", type, ", not ", x.type);
}

bool check_norm(Context& context, const Normed& out, Tensor stream, Tensor branch, Tensor weight,
                float, const Dropout& dropout) {
  check_dropout_add(context, out.sum, stream, branch, {}, dropout);
  expect_like("normed", out.normed, out.sum.shape, out.sum.type);
  expect_like("rrms", out.statistics, {out.sum.size(0), out.sum.size(1)}, Type::f32);
  expect_like("weight", weight, {out.sum.size(2)}, Type::f32);
  return true;
}

bool check_norm_backward(Context& context, Tensor d_stream, Tensor d_branch, Tensor d_weight,
                         Tensor d_normed, const Normed& saved, Tensor weight,
                         const Dropout& dropout) {
  expect(d_branch.data != d_stream.data || !dropout.active(),
         "with dropout, a branch's gradient needs memory of its own");
  expect_like("d_weight", d_weight, weight.shape, Type::f32);
  return check_norm(context, {saved.sum, d_normed, saved.statistics}, d_stream, d_branch, weight, 0,
                    dropout);
}

void expect_heads(const char* name, const Tensor& x, const Tensor& like, int64_t heads) {
  const Shape shape{like.size(0), like.size(1), heads, like.size(3)};
  expect(x.shape == shape && x.type == like.type && x.stride(3) == 1, name, " should be ",
         like.type, " ", shape, ", not ", x.type, " ", x.shape);
}

bool check_rope(Context&, const Qkv& out, const Qkv& in, const HeadNorms& norms, Tensor angles) {
  expect(in.q.rank() == 4 && in.k.rank() == 4 && in.q.size(3) % 2 == 0,
         "RoPE needs [batch, length, heads, an even head size], not ", in.q.shape);
  for (const Qkv& x : {in, out}) {
    expect_heads("q", x.q, in.q, in.q.size(2));
    expect_heads("k", x.k, in.q, in.k.size(2));
  }
  expect_like("RoPE's table", angles, {in.q.size(1), in.q.size(3)}, Type::f32);
  for (const Tensor& weight : {norms.q, norms.k}) {
    if (norms.q || norms.k) expect_like("a head's norm", weight, {in.q.size(3)}, Type::f32);
  }
  return in.q.count() > 0;
}

bool check_rope_backward(Context& context, const Qkv& d_in, const HeadNorms& d_norms,
                         const Qkv& d_out, const Qkv& in, const HeadNorms& norms, Tensor angles) {
  const bool any = check_rope(context, d_in, in, norms, angles);
  expect(in.k.size(2) > 0 && in.q.size(2) % in.k.size(2) == 0, "heads should form equal groups");
  expect_heads("d_v", d_in.v, in.q, in.k.size(2));
  const int64_t unsummed = d_out.k.shape == in.k.shape ? in.k.size(2) : in.q.size(2);
  expect_heads("d_q", d_out.q, in.q, in.q.size(2));
  for (const Tensor& x : {d_out.k, d_out.v}) expect_heads("d_out", x, in.q, unsummed);
  for (const Tensor& d_weight : {d_norms.q, d_norms.k}) {
    if (norms.q) expect_like("a norm's gradient", d_weight, norms.q.shape, Type::f32);
  }
  return any;
}

bool check_swiglu(Context&, Tensor gated, Tensor hidden, Tensor in, Tensor gate_up) {
  expect(gated.rank() == 2 && gated.dense(), "SwiGLU's result should be a dense matrix");
  expect_like("hidden", hidden, {gated.size(0), 2 * gated.size(1)}, gated.type);
  if (in) {
    expect_like("in", in, {gated.size(0), in.size(-1)}, gated.type);
    expect_like("gate_up", gate_up, {hidden.size(1), in.size(1)}, gated.type);
  }
  return gated.count() > 0;
}

bool check_swiglu_backward(Context&, Tensor d_hidden, Tensor d_out, Tensor hidden, Tensor down) {
  expect(down.rank() == 2 && down.dense(), "the MLP's last weight should be a dense matrix");
  expect_like("d_out", d_out, {d_out.size(0), down.size(0)}, down.type);
  expect_like("hidden", hidden, {d_out.size(0), 2 * down.size(1)}, down.type);
  expect_like("d_hidden", d_hidden, hidden.shape, down.type);
  return hidden.count() > 0;
}

// A fused kernel has its own copy of each part's formula. So it steps aside with any of them.
bool norm_backward_fits(const Context& context, Tensor d_stream, Tensor d_branch, Tensor,
                        Tensor d_normed, const Normed& saved, Tensor, const Dropout&) {
  return context.tuned("RMSNorm") && context.tuned("dropout, add") && fits_a_team(saved.sum) &&
         start_on_packs(d_stream, d_branch, d_normed, saved.sum);
}

bool norm_fits(const Context& context, const Normed& out, Tensor stream, Tensor branch,
               Tensor weight, float, const Dropout& dropout) {
  return norm_backward_fits(context, stream, branch, {}, out.normed, out, weight, dropout) &&
         out.sum.size(1) % 4 == 0 && start_on_packs(weight);
}

// The kernels number the heads of all tokens in 32 bits, and give each at most a warp.
bool heads_in_packs(Tensor x) {
  const int64_t half = x.size(3) / 2;
  return start_on_packs(x) && whole_packs(half, x.type) && half * size_of(x.type) <= 32 * 16 &&
         x.stride(2) == x.size(3) && whole_packs(x.stride(1), x.type) &&
         x.stride(0) == x.size(1) * x.stride(1) && x.count() / x.size(3) <= INT32_MAX / 2;
}

bool rope_fits(const Context& context, const Qkv& out, const Qkv& in, const HeadNorms& norms,
               Tensor angles) {
  return context.tuned("RoPE") && context.tuned("RMSNorm") && heads_in_packs(out.q) &&
         heads_in_packs(out.k) && heads_in_packs(in.q) && heads_in_packs(in.k) &&
         start_on_packs(norms.q, norms.k, angles);
}

bool rope_backward_fits(const Context& context, const Qkv& d_in, const HeadNorms&, const Qkv& d_out,
                        const Qkv& in, const HeadNorms& norms, Tensor angles) {
  return rope_fits(context, d_in, in, norms, angles) && heads_in_packs(d_in.v) &&
         heads_in_packs(d_out.q) && heads_in_packs(d_out.k) && heads_in_packs(d_out.v);
}

bool swiglu_fits(const Context& context, Tensor result, Tensor hidden, Tensor, Tensor) {
  return context.tuned("SwiGLU") && whole_packs(hidden.size(1) / 2, hidden.type) &&
         start_on_packs(result, hidden) && hidden.count() <= UINT32_MAX;
}

bool swiglu_backward_fits(const Context& context, Tensor d_hidden, Tensor, Tensor hidden, Tensor) {
  return swiglu_fits(context, d_hidden, hidden, {}, {});
}

bool swiglu_fits_hopper(const Context& context, Tensor gated, Tensor hidden, Tensor in,
                        Tensor gate_up) {
  return in && context.tuned("matmul") && swiglu_fits(context, gated, hidden, in, gate_up) &&
         fast::fits_hopper(context, hidden, in, gate_up.transposed(), {});
}

bool swiglu_backward_fits_hopper(const Context& context, Tensor d_hidden, Tensor d_out,
                                 Tensor hidden, Tensor down) {
  return down.size(0) > fast::narrow_width && context.tuned("matmul") &&
         swiglu_fits(context, d_hidden, hidden, {}, {}) &&
         fast::fits_hopper(context, d_hidden, d_out, down, {});
}

// RoPE finds a number's partner by a shuffle, four numbers to a lane.
bool one_launch(const Context& context, const FusedLlama& model) {
  const LlamaConfig& config = model.config;
  const int64_t size = config.head_size, longest = std::max(config.inner, config.heads * size);
  auto* ask_the_driver = IF_CUDA(fast::has_cooperative_launch);
  return size >= 8 && 128 % size == 0 && whole_packs(config.width, context.type()) &&
         whole_packs(config.inner, context.type()) && config.width <= fast::most_decode_width &&
         longest <= fast::most_decode_inputs && ask_the_driver && ask_the_driver(context);
}

// On a fast path, a composed version is made of the tuned versions of its parts.
template <class Code>
std::vector<Version<Code>> composed_and(Code* composed, std::vector<Version<Code>> rungs) {
  rungs.insert(rungs.begin(),
               {{"reference", Path::cpu_plain, composed},
                {"plain", Path::gpu_plain, POP_BUILT_GPU ? composed : nullptr},
                {"1 tuned parts", Path::gpu_fast, POP_BUILT_CUDA ? composed : nullptr}});
  return rungs;
}

}  // namespace

bool gains_from_fusion(const Context& context, const LlamaConfig& config) {
  const auto in_packs = [&](int64_t count) { return whole_packs(count, context.type()); };
  return POP_BUILT_CUDA && context.on_gpu() && can_be_fused(config) && in_packs(config.width) &&
         in_packs(config.inner) && in_packs(config.head_size / 2);
}

const Versions<AddRmsNorm>& add_rms_norm_versions() {
  static const Versions<AddRmsNorm> versions{
      "add, RMSNorm",
      composed_and(composed::add_rms_norm,
                   {{"2 one pass", Path::gpu_fast, IF_CUDA(fast::add_rms_norm_fours), norm_fits}}),
      check_norm};
  return versions;
}

const Versions<AddRmsNormBackward>& add_rms_norm_backward_versions() {
  static const Versions<AddRmsNormBackward> versions{
      "add, RMSNorm backward",
      composed_and(composed::add_rms_norm_backward,
                   {{"2 one pass", Path::gpu_fast, IF_CUDA(fast::add_rms_norm_backward_wide),
                     norm_backward_fits}}),
      check_norm_backward};
  return versions;
}

const Versions<NormRope>& norm_rope_versions() {
  static const Versions<NormRope> versions{
      "norm, RoPE",
      composed_and(composed::norm_rope,
                   {{"2 one pass", Path::gpu_fast, IF_CUDA(fast::norm_rope_one_pass), rope_fits}}),
      check_rope};
  return versions;
}

const Versions<NormRopeBackward>& norm_rope_backward_versions() {
  static const Versions<NormRopeBackward> versions{
      "norm, RoPE backward",
      composed_and(composed::norm_rope_backward,
                   {{"2 one pass", Path::gpu_fast, IF_CUDA(fast::norm_rope_backward_one_pass),
                     rope_backward_fits}}),
      check_rope_backward};
  return versions;
}

const Versions<LinearSwiglu>& linear_swiglu_versions() {
  static const Versions<LinearSwiglu> versions{
      "matmul, SwiGLU",
      composed_and(composed::linear_swiglu,
                   {{"2 joined", Path::gpu_fast, IF_CUDA(fast::linear_swiglu_joined), swiglu_fits},
                    {"3 in the matmul", Path::gpu_fast, IF_HOPPER(fast::linear_swiglu_hopper),
                     swiglu_fits_hopper}}),
      check_swiglu};
  return versions;
}

const Versions<LinearSwigluBackward>& linear_swiglu_backward_versions() {
  static const Versions<LinearSwigluBackward> versions{
      "matmul, SwiGLU backward",
      composed_and(composed::linear_swiglu_backward,
                   {{"2 joined", Path::gpu_fast, IF_CUDA(fast::linear_swiglu_backward_joined),
                     swiglu_backward_fits},
                    {"3 in the matmul", Path::gpu_fast,
                     IF_HOPPER(fast::linear_swiglu_backward_hopper), swiglu_backward_fits_hopper}}),
      check_swiglu_backward};
  return versions;
}

const Versions<MakeLlamaDecoder>& llama_decoder_versions() {
  static const Versions<MakeLlamaDecoder> versions{
      "decoder",
      composed_and(composed::llama_decoder, {{"2 one launch", Path::gpu_fast,
                                              IF_CUDA(fast::llama_decoder_one_launch), one_launch},
                                             {"3 ahead of the host", Path::gpu_fast,
                                              IF_CUDA(fast::llama_decoder_ahead), one_launch}})};
  return versions;
}

void add_rms_norm(Context& context, const Normed& out, Tensor stream, Tensor branch, Tensor weight,
                  float epsilon, const Dropout& dropout) {
  add_rms_norm_versions().run(context, out, stream, branch, weight, epsilon, dropout);
}

void add_rms_norm_backward(Context& context, Tensor d_stream, Tensor d_branch, Tensor d_weight,
                           Tensor d_normed, const Normed& saved, Tensor weight,
                           const Dropout& dropout) {
  add_rms_norm_backward_versions().run(context, d_stream, d_branch, d_weight, d_normed, saved,
                                       weight, dropout);
}

void norm_rope(Context& context, const Qkv& out, const Qkv& in, const HeadNorms& norms,
               Tensor angles) {
  norm_rope_versions().run(context, out, in, norms, angles);
}

void norm_rope_backward(Context& context, const Qkv& d_in, const HeadNorms& d_norms,
                        const Qkv& d_out, const Qkv& in, const HeadNorms& norms, Tensor angles) {
  norm_rope_backward_versions().run(context, d_in, d_norms, d_out, in, norms, angles);
}

void linear_swiglu(Context& context, Tensor gated, Tensor hidden, Tensor in, Tensor gate_up) {
  linear_swiglu_versions().run(context, gated, hidden, in, gate_up);
}

void linear_swiglu_backward(Context& context, Tensor d_hidden, Tensor d_out, Tensor hidden,
                            Tensor down) {
  linear_swiglu_backward_versions().run(context, d_hidden, d_out, hidden, down);
}

Qkv split_grouped_qkv(Tensor packed, int64_t heads, int64_t kv_heads) {
  const Tensor all = split_heads(packed, heads + 2 * kv_heads);
  return {all.slice(2, 0, heads), all.slice(2, heads, kv_heads),
          all.slice(2, heads + kv_heads, kv_heads)};
}

}  // namespace pop
