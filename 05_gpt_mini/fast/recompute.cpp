// Recomputation: forward keeps less of each block, and backward works the rest out again just
// before it needs it. What is not kept needs room for one block only, in place of one for each.
#include "02_lstm_cell/fast/linear.hpp"
#include "04_attention/attention.hpp"
#include "05_gpt_mini/fast/fused_gpt.hpp"
#include "05_gpt_mini/gelu.hpp"

namespace pop {
namespace {

// In fp8 the tuned MLP saves GELU's result in a form of its own, which gelu() cannot make.
bool can_redo_gelu(const Context& context) {
  return context.settings().precision != Precision::fp8;
}

Tensor another_like(Arena& arena, Tensor tensor) {
  const std::string name = "a block's activations";
  if (tensor.type == Type::byte) return fast::fp8::allocate_kept(arena, name, tensor.shape);
  return arena.allocate(name, tensor.shape, tensor.type);
}

}  // namespace

Recompute recompute_named(const std::string& name) {
  if (name == "none") return Recompute::none;
  if (name == "selective") return Recompute::selective;
  if (name == "full") return Recompute::full;
  throw InputError("--recompute takes none, selective or full, not ", name);
}

// [region kept]
// It shares with the first block whatever is going to be recomputed.
BlockActivations FusedGpt::another_block(const Context& context, Arena& arena) const {
  BlockActivations a = blocks_[0];
  const auto keep = [&](std::initializer_list<Tensor*> tensors) {
    for (Tensor* t : tensors) *t = another_like(arena, *t);
  };
  keep({&a.ln_1.sum});  // the block's input
  if (recompute_ == Recompute::full) return a;

  keep({&a.qkv, &a.attended, &a.ln_2.sum, &a.mlp.hidden});  // what the matmuls gave
  if (context.tuned("attention"))
    keep({&a.saved});  // flash attention saves one number for each query and head
  if (recompute_ == Recompute::none || !can_redo_gelu(context)) keep({&a.mlp.activated});
  if (recompute_ == Recompute::selective) return a;

  keep({&a.ln_1.normed, &a.ln_1.statistics, &a.ln_2.normed, &a.ln_2.statistics});
  if (!context.tuned("attention")) keep({&a.saved});  // plain attention saves all the probabilities
  return a;
}
// [endregion]

// [region again]
// Makes a block's activations what forward had left there. Nothing has overwritten the last one's.
void FusedGpt::recompute_block(const Pass& pass, const BlockWeights& w, int64_t layer) {
  if (recompute_ == Recompute::none || layer == config.layers - 1) return;
  Context& context = pass.context;
  const Span span(context, "recompute");
  const BlockActivations& a = blocks_[layer];
  const Tensor spare = branch_;
  const auto norm_again = [&](const Normed& n, const NormWeights& its) {
    dropout_add_layer_norm(context, {spare, n.normed, n.statistics}, {}, n.sum,
                           {{}, its.weight, its.bias}, {});
  };
  const auto attention_again = [&] {
    attention(context, split_heads(a.attended, config.heads), a.saved,
              split_qkv(a.qkv, config.heads), {true, {}, dropout(pass, layer, in_attention)});
  };

  norm_again(a.ln_1, w.ln_1);
  if (recompute_ == Recompute::selective) {
    if (!context.tuned("attention")) attention_again();
    norm_again(a.ln_2, w.ln_2);
    if (can_redo_gelu(context)) gelu(context, a.mlp.activated, a.mlp.hidden);
    return;
  }
  fast::tuned_linear(context, a.qkv, a.ln_1.normed, w.qkv, w.qkv_bias);
  attention_again();
  fast::tuned_linear(context, spare, a.attended, w.projection);
  dropout_add_layer_norm(context, a.ln_2, a.ln_1.sum, spare, w.ln_2,
                         dropout(pass, layer, before_mlp));
  mlp(context, spare, a.mlp, a.ln_2.normed, w.mlp);
}
// [endregion]

}  // namespace pop
