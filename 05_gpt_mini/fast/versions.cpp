// The versions of the fused operations, and which problems each of them takes.
#include "05_gpt_mini/fast/versions.hpp"

#include "02_lstm_cell/fast/linear.hpp"
#include "05_gpt_mini/fast/decode.hpp"
#include "common/flavour.hpp"

namespace pop {
namespace {

using fast::fits_a_team, fast::whole_packs;

bool wide_norm(const Context&, const Normed& out, Tensor stream, Tensor branch, const NormWeights&,
               const Dropout&) {
  return fits_a_team(out.sum) && fast::start_on_packs(out.sum, out.normed, stream, branch);
}

bool wide_norm_backward(const Context&, Tensor d_stream, Tensor d_branch, const NormWeights&,
                        Tensor d_normed, const Normed& saved, const NormWeights&, const Dropout&) {
  return fits_a_team(saved.sum) && fast::start_on_packs(d_stream, d_branch, d_normed, saved.sum);
}

bool norm_in_fours(const Context& context, const Normed& out, Tensor stream, Tensor branch,
                   const NormWeights& w, const Dropout& dropout) {
  return wide_norm(context, out, stream, branch, w, dropout) && out.sum.size(1) % 4 == 0 &&
         fast::start_on_packs(w.branch_bias, w.weight, w.bias);
}

bool norm_into_fp8(const Context& context, const Normed& out, Tensor stream, Tensor branch,
                   const NormWeights& w, const Dropout& dropout) {
  const Tensor sum = out.sum.matrix();
  return out.normed.type == Type::byte && sum.type == Type::bf16 && context.hopper() &&
         norm_in_fours(context, out, stream, branch, w, dropout) &&
         sum.size(0) % fast::norm_fp8_rows == 0 && sum.size(1) % 16 == 0;
}

bool wide_mlp_backward(const Context&, Tensor, const MlpWeights&, Tensor, const MlpSaved& saved,
                       Tensor, const MlpWeights&) {
  return whole_packs(saved.hidden.size(1), saved.hidden.type) && fast::start_on_packs(saved.hidden);
}

// These have a GELU and a matmul of their own, and no version in fp32 to hold to the plain ones.
bool may_fuse(const Context& context) { return context.tuned("gelu") && context.tuned("matmul"); }

bool hopper_mlp(const Context& context, Tensor, const MlpSaved& saved, Tensor in,
                const MlpWeights& weights) {
  return may_fuse(context) &&
         fast::fits_hopper(context, saved.activated, in, weights.up, weights.up_bias) &&
         fast::start_on_packs(saved.hidden);
}

bool hopper_mlp_backward(const Context& context, Tensor, const MlpWeights&, Tensor d_out,
                         const MlpSaved& saved, Tensor, const MlpWeights& weights) {
  return may_fuse(context) &&
         fast::fits_hopper(context, saved.hidden, d_out, weights.down.transposed(), saved.hidden);
}

// This version saves `activated` in a form of its own, so forward and backward must agree on it.
bool fp8_mlp(const Context& context, Tensor out, const MlpSaved& saved, Tensor in,
             const MlpWeights& weights) {
  if (in.type == Type::byte) in.type = Type::bf16;  // the norm has rounded it
  return hopper_mlp(context, out, saved, in, weights) &&
         fast::gains_from_fp8(context, in, weights.up) &&
         fast::gains_from_fp8(context, saved.activated, weights.down);
}

bool fp8_mlp_backward(const Context& context, Tensor, const MlpWeights&, Tensor d_out,
                      const MlpSaved& saved, Tensor in, const MlpWeights& weights) {
  return fp8_mlp(context, d_out, saved, in, weights);
}

bool one_token_kernels(const Context& context, const FusedGpt& model) {
  const GptConfig& config = model.config;
  const int64_t head_size = config.width / config.heads;
  return whole_packs(head_size, context.type()) && whole_packs(config.inner, context.type()) &&
         head_size * size_of(context.type()) <= fast::most_decode_head_bytes &&
         config.width <= fast::most_decode_width && config.inner <= fast::most_decode_inputs;
}

bool one_launch(const Context& context, const FusedGpt& model) {
  auto* ask_the_driver = IF_CUDA(fast::has_cooperative_launch);
  return one_token_kernels(context, model) && ask_the_driver && ask_the_driver(context);
}

// A block needs room for its rows of four matrices, beside the 48 KiB that all these rungs may use.
// And a warp takes one row, all at once.
bool layer_fits_on_chip(const Context& context, const FusedGpt& model) {
  if (!context.hopper() || !one_launch(context, model)) return false;
  const DeviceProperties& gpu = context.properties();
  const auto own = [&](int64_t rows) { return (rows + gpu.sm_count - 1) / gpu.sm_count; };
  const int64_t width = model.config.width, inner = model.config.inner;
  const int64_t weights = (own(3 * width) + own(width) + own(inner)) * width + own(width) * inner;
  const int64_t size = size_of(context.type()), packs = 32 * 16;  // the bytes of one for each lane
  return own(std::max(3 * width, inner)) <= fast::decode_threads / 32 &&
         width * size <= fast::packs_of_width * packs &&
         inner * size <= fast::packs_of_inner * packs &&
         weights * size + (48 << 10) <= gpu.shared_bytes_per_block;
}

template <class Code, class... Problem>
bool picks_last(const Versions<Code>& versions, const Context& context, const Problem&... problem) {
  return &versions.pick(context, problem...) == &versions.rows.back();
}

}  // namespace

// It asks about tensors that have shapes and no memory.
bool fast::keeps_normed_in_fp8(const Context& context, const GptConfig& config, int64_t batch,
                               int64_t length) {
  const int64_t tokens = batch * length, width = config.width, inner = config.inner;
  const auto like = [&](Shape shape, Type type = Type::bf16) {
    return Tensor(nullptr, shape, type, context.device());
  };
  const Tensor sum = like({batch, length, width}), x = sum.matrix();
  const Normed normed{sum, like(sum.shape, Type::byte), {}};
  const MlpSaved saved{like({tokens, inner}), like({tokens, inner})};
  const MlpWeights w{like({width, inner}), like({inner}), like({inner, width})};
  return gains_from_fp8(context, x, like({width, 3 * width})) &&
         picks_last(dropout_add_layer_norm_versions(), context, normed, sum, sum, NormWeights{},
                    Dropout{}) &&
         picks_last(mlp_versions(), context, x, saved, x, w) &&
         picks_last(mlp_backward_versions(), context, x, w, x, saved, x, w);
}

const Versions<DropoutAddLayerNorm>& dropout_add_layer_norm_versions() {
  static const Versions<DropoutAddLayerNorm> versions{
      "dropout, add, norm",
      {
          {"reference", Path::cpu_plain, composed::dropout_add_layer_norm},
          {"threads, vectors", Path::cpu_fast, fast::norm_vectors},
          {"plain", Path::gpu_plain, IF_GPU(composed::dropout_add_layer_norm)},
          {"1 fused", Path::gpu_fast, IF_CUDA(fast::norm_fused)},
          {"2 rows in registers", Path::gpu_fast, IF_CUDA(fast::norm_wide), wide_norm},
          {"3 four rows at once", Path::gpu_fast, IF_CUDA(fast::norm_fours), norm_in_fours},
          {"4 into fp8", Path::gpu_fast, IF_CUDA(fast::norm_fp8), norm_into_fp8},
      }};
  return versions;
}

const Versions<DropoutAddLayerNormBackward>& dropout_add_layer_norm_backward_versions() {
  static const Versions<DropoutAddLayerNormBackward> versions{
      "dropout, add, norm backward",
      {
          {"reference", Path::cpu_plain, composed::dropout_add_layer_norm_backward},
          {"threads, vectors", Path::cpu_fast, fast::norm_backward_vectors},
          {"plain", Path::gpu_plain, IF_GPU(composed::dropout_add_layer_norm_backward)},
          {"1 fused", Path::gpu_fast, IF_CUDA(fast::norm_backward_fused)},
          {"2 rows in registers", Path::gpu_fast, IF_CUDA(fast::norm_backward_wide),
           wide_norm_backward},
      }};
  return versions;
}

// On a fast path, a composed version is made of the tuned versions of its parts.
const Versions<Mlp>& mlp_versions() {
  static const Versions<Mlp> versions{
      "mlp",
      {
          {"reference", Path::cpu_plain, composed::mlp},
          {"tuned parts", Path::cpu_fast, composed::mlp},
          {"plain", Path::gpu_plain, IF_GPU(composed::mlp)},
          {"1 tuned parts", Path::gpu_fast, IF_CUDA(composed::mlp)},
          {"3 GELU in the matmul", Path::gpu_fast, IF_HOPPER(fast::mlp_hopper), hopper_mlp},
          {"4 in fp8", Path::gpu_fast, IF_HOPPER(fast::mlp_hopper_fp8), fp8_mlp},
      }};
  return versions;
}

const Versions<MlpBackward>& mlp_backward_versions() {
  static const Versions<MlpBackward> versions{
      "mlp backward",
      {
          {"reference", Path::cpu_plain, composed::mlp_backward},
          {"tuned parts", Path::cpu_fast, composed::mlp_backward},
          {"plain", Path::gpu_plain, IF_GPU(composed::mlp_backward)},
          {"1 tuned parts", Path::gpu_fast, IF_CUDA(composed::mlp_backward)},
          {"2 bias gradient in GELU's", Path::gpu_fast, IF_CUDA(fast::mlp_backward_bias),
           wide_mlp_backward},
          {"3 GELU in the matmul", Path::gpu_fast, IF_HOPPER(fast::mlp_backward_hopper),
           hopper_mlp_backward},
          {"4 in fp8", Path::gpu_fast, IF_HOPPER(fast::mlp_backward_hopper_fp8), fp8_mlp_backward},
      }};
  return versions;
}

const Versions<MakeDecoder>& decoder_versions() {
  static const Versions<MakeDecoder> versions{
      "decoder",
      {
          {"reference", Path::cpu_plain, composed::decoder},
          {"tuned parts", Path::cpu_fast, composed::decoder},
          {"plain", Path::gpu_plain, IF_GPU(composed::decoder)},
          {"0 training's kernels", Path::gpu_fast, IF_CUDA(composed::decoder)},
          {"1 kernels for one token", Path::gpu_fast, IF_CUDA(fast::decoder_fused),
           one_token_kernels},
          {"2 one launch", Path::gpu_fast, IF_CUDA(fast::decoder_persistent), one_launch},
          {"3 no barriers", Path::gpu_fast, IF_CUDA(fast::decoder_no_barriers), one_launch},
          {"4 ahead of the host", Path::gpu_fast, IF_CUDA(fast::decoder_ahead), one_launch},
          {"5 weights on chip", Path::gpu_fast, IF_HOPPER(fast::decoder_staged),
           layer_fits_on_chip},
      }};
  return versions;
}

}  // namespace pop
