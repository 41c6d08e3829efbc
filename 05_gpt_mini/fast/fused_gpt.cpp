#include "05_gpt_mini/fast/fused_gpt.hpp"

#include "02_lstm_cell/fast/linear.hpp"
#include "05_gpt_mini/kv_cache.hpp"

namespace pop {

using fast::tuned_linear, fast::tuned_linear_backward;

FusedGpt::FusedGpt(const GptConfig& config, Recompute recompute)
    : Gpt(config),
      recompute_(recompute),
      table_(parameters = textbook_gpt(config)->parameters, config) {}

// [region forward]
Tensor FusedGpt::forward(const Pass& pass) {
  Context& context = pass.context;
  const GptWeights weights = table_.weights();
  Tensor stream;  // which begins with nothing

  lookup(context, branch_, weights.tokens, pass.ids);
  add_positions(context, branch_, weights.positions, start_of(*this));
  for (int64_t layer = 0; layer < config.layers; ++layer) {
    const BlockWeights& w = weights.blocks[layer];
    const BlockActivations& a = blocks_[layer];
    const Qkv qkv = split_qkv(a.qkv, config.heads);

    dropout_add_layer_norm(context, a.ln_1, stream, branch_, w.ln_1,
                           dropout(pass, layer, before_attention));
    tuned_linear(context, a.qkv, a.ln_1.normed, w.qkv, w.qkv_bias);
    attention(context, split_heads(a.attended, config.heads), a.saved,
              cache ? cache->extend(qkv) : qkv,
              {true, start_of(*this), dropout(pass, layer, in_attention)});
    tuned_linear(context, branch_, a.attended, w.projection);

    dropout_add_layer_norm(context, a.ln_2, a.ln_1.sum, branch_, w.ln_2,
                           dropout(pass, layer, before_mlp));
    mlp(context, branch_, a.mlp, a.ln_2.normed, w.mlp);
    stream = a.ln_2.sum;
  }
  dropout_add_layer_norm(context, ln_f_, stream, branch_, weights.ln_f,
                         dropout(pass, config.layers, before_attention));
  return ln_f_.normed;
}
// [endregion]

// [region backward]
void FusedGpt::backward(const Pass& pass, Tensor d_features) {
  Context& context = pass.context;
  const GptWeights weights = table_.weights(), d_weights = table_.gradients();
  const int heads = config.heads;
  const Tensor d_normed = d_features;  // every norm's output in turn
  const Tensor d_attended = branch_;   // which forward is done with

  zero(d_stream_);
  dropout_add_layer_norm_backward(context, d_stream_, d_branch_, d_weights.ln_f, d_normed, ln_f_,
                                  weights.ln_f, dropout(pass, config.layers, before_attention));
  for (int64_t layer = config.layers - 1; layer >= 0; --layer) {
    const BlockWeights &w = weights.blocks[layer], &d_w = d_weights.blocks[layer];
    const BlockActivations& a = blocks_[layer];
    recompute_block(pass, w, layer);  // only with --recompute

    mlp_backward(context, d_normed, d_w.mlp, d_branch_, a.mlp, a.ln_2.normed, w.mlp);
    dropout_add_layer_norm_backward(context, d_stream_, d_branch_, d_w.ln_2, d_normed, a.ln_2,
                                    w.ln_2, dropout(pass, layer, before_mlp));

    tuned_linear_backward(context, d_attended, d_w.projection, {}, d_branch_, a.attended,
                          w.projection);
    attention_backward(context, split_qkv(d_qkv_, heads), split_heads(d_attended, heads),
                       split_heads(a.attended, heads), a.saved, split_qkv(a.qkv, heads),
                       {true, {}, dropout(pass, layer, in_attention)});
    tuned_linear_backward(context, d_normed, d_w.qkv, d_w.qkv_bias, d_qkv_, a.ln_1.normed, w.qkv);
    dropout_add_layer_norm_backward(context, d_stream_, d_branch_, d_w.ln_1, d_normed, a.ln_1,
                                    w.ln_1, dropout(pass, layer, before_attention));
    if (gradient_ready) gradient_ready(d_w.qkv);
  }
  add_positions_backward(context, d_weights.positions, d_branch_);
  scatter_add(context, d_weights.tokens, d_branch_, pass.ids);
}
// [endregion]

Dropout FusedGpt::dropout(const Pass& pass, int64_t layer, Site site) const {
  if (!pass.training) return {};
  const int number = 3 * layer + site;
  const DropoutRates& rates = config.dropout;
  const float rate = number == 0            ? rates.embedding
                     : site == in_attention ? rates.attention
                                            : rates.residual;
  return {rate, pass.context.seed(), pass.step.ints(), number, pass.first_sequence};
}

Head FusedGpt::head() const {
  return {config.vocabulary, table_.tokens().value, {}, table_.tokens().gradient, {}};
}

void FusedGpt::allocate(const Context& context, Arena& arena, const Workload& workload) {
  Gpt::allocate(context, arena, workload);
  const int64_t batch = workload.sequences, length = workload.length, width = config.width;
  const auto per_token = [&](const char* name, int64_t size) {
    return arena.allocate(name, {batch, length, size}, context.type());
  };
  const auto normed = [&](bool in_fp8 = false) {
    return Normed{per_token("the residual stream", width),
                  in_fp8
                      ? fast::fp8::allocate_kept(arena, "a norm's output", {batch, length, width})
                      : per_token("a norm's output", width),
                  arena.allocate("a norm's statistics", {batch, length, 2})};
  };
  const auto mlp_saved = [&] {
    return MlpSaved{per_token("an MLP's hidden layer", config.inner),
                    per_token("an MLP's hidden layer", config.inner)};
  };
  const auto qkv = [&] { return per_token("queries, keys and values", 3 * width); };

  const auto attended = [&] { return per_token("attention's output", width); };

  branch_ = per_token("a branch's output", width);
  ln_f_ = normed();
  if (!workload.training) {  // all blocks share one set
    return blocks_.assign(config.layers, {ln_f_, qkv(), attended(), {}, ln_f_, mlp_saved()});
  }

  const Shape saved = attention_saved_shape(context, batch, config.heads, length, length);
  const bool in_fp8 = fast::keeps_normed_in_fp8(context, config, batch, length);
  blocks_ = {{normed(in_fp8), qkv(), attended(), arena.allocate("attention's state", saved),
              normed(in_fp8), mlp_saved()}};
  for (int64_t layer = 1; layer < config.layers; ++layer)
    blocks_.push_back(another_block(context, arena));

  // Only dropout makes a branch's gradient differ from the stream's.
  const bool drops = config.dropout.embedding > 0 || config.dropout.residual > 0;
  d_stream_ = per_token("the stream's gradient", width);
  d_branch_ = drops ? per_token("a branch's gradient", width) : d_stream_;
  d_qkv_ = qkv();
}

// The gradient of the MLP's hidden layer, or of the scores where attention stores them.
int64_t FusedGpt::scratch_bytes(const Context& context) const {
  const BlockActivations& block = blocks_[0];
  const int64_t hidden = block.mlp.hidden.bytes();
  return context.on_gpu() && block.saved.bytes() > hidden ? block.saved.bytes() : hidden;
}

std::unique_ptr<Decoder> FusedGpt::decoder(Context& context) {
  const Span span(context, "decoder");
  return decoder_versions().pick(context, *this).code(context, *this);
}

std::unique_ptr<Decoder> composed::decoder(Context& context, const FusedGpt& model) {
  return std::make_unique<CachedDecoder>(context, std::make_unique<FusedGpt>(model.config),
                                         model.parameters);
}

}  // namespace pop
