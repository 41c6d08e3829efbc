#include "06_llama/fast/fused_llama.hpp"

#include "02_lstm_cell/linear.hpp"
#include "04_attention/versions.hpp"

namespace pop {
namespace {

Tensor joined(std::initializer_list<const LinearLayer*> layers, Tensor Parameter::*member) {
  const Parameter& first = (*layers.begin())->weight;
  const int64_t inputs = first.shape.sizes[1];
  int64_t outputs = 0;
  for (const LinearLayer* layer : layers) {
    expect(layer->weight.offset == first.offset + outputs * inputs, layer->weight.name,
           " does not follow the weight before it in memory");
    outputs += layer->outputs;
  }
  const Tensor& start = first.*member;
  return {start.data, {outputs, inputs}, start.type, start.device};
}

// linear_backward(), for a weight that is stored as [outputs, inputs].
void back_through(Context& context, Tensor d_in, Tensor d_weight, Tensor d_out, Tensor in,
                  Tensor weight) {
  linear_backward(context, d_in, d_weight.transposed(), {}, d_out, in, weight.transposed());
}

}  // namespace

// The table starts each parameter at a multiple of 128, and there may be no gaps.
bool can_be_fused(const LlamaConfig& config) {
  for (const int64_t rows :
       {config.heads * config.head_size, config.kv_heads * config.head_size, config.inner}) {
    if (rows * config.width % 128 != 0) return false;
  }
  return !config.mlp_bias && config.lora_rank == 0;
}

FusedLlama::FusedLlama(const LlamaConfig& sizes, Recompute recompute)
    : Llama(sizes), recompute_(recompute) {
  expect(can_be_fused(config), "this Llama has no fused form");
}

// [region forward]
Tensor FusedLlama::forward(const Pass& pass) {
  Context& context = pass.context;
  Tensor stream;  // which begins with nothing

  rope_table(context, angles_, config.rope, start_of(*this));
  lookup(context, branch_, tokens_.value, pass.ids);
  for (int64_t layer = 0; layer < config.layers; ++layer) {
    const JoinedWeights w = weights(layer);
    add_rms_norm(context, kept_[layer].norm_1, stream, branch_, w.norm_1, config.epsilon,
                 dropout_before(pass, layer));
    up_to_swiglu(pass, layer);
    linear(context, branch_, kept_[layer].gated, w.down.transposed());
    stream = kept_[layer].norm_2.sum;
  }
  add_rms_norm(context, last_, stream, branch_, last_norm(), config.epsilon,
               dropout_before(pass, config.layers));
  return last_.normed;
}

void FusedLlama::up_to_swiglu(const Pass& pass, int64_t layer) {
  Context& context = pass.context;
  const JoinedWeights w = weights(layer);
  const Kept& a = kept_[layer];

  linear(context, a.qkv, a.norm_1.normed, w.qkv.transposed(), joined_bias(w));
  norm_rope(context, rotated(a), split(a.qkv), w.head_norms, angles_);
  attention(context, split_heads(a.mixed, config.heads), a.saved,
            cache ? cache->extend(rotated(a)) : rotated(a), {/*causal=*/true, start_of(*this)});
  linear(context, branch_, a.mixed, w.projection.transposed(), w.projection_bias);

  add_rms_norm(context, a.norm_2, a.norm_1.sum, branch_, w.norm_2, config.epsilon,
               dropout_within(pass, layer));
  linear_swiglu(context, a.gated, a.hidden, a.norm_2.normed.matrix(), w.gate_up);
}
// [endregion]

void FusedLlama::backward(const Pass& pass, Tensor d_features) {
  Context& context = pass.context;
  const Tensor d_normed = d_features;  // every norm's output in turn

  zero(d_stream_);
  add_rms_norm_backward(context, d_stream_, d_branch_, norm_.weight.gradient, d_normed, last_,
                        last_norm(), dropout_before(pass, config.layers));
  for (int64_t layer = config.layers - 1; layer >= 0; --layer) {
    const JoinedWeights w = weights(layer), d_w = weights(layer, &Parameter::gradient);
    const Kept& a = kept_[layer];
    const bool overwritten = layer + 1 < config.layers;
    if (overwritten && recompute_ != Recompute::none) recompute(pass, layer);

    back_through(context, {}, d_w.down, d_branch_, a.gated, w.down);
    linear_swiglu_backward(context, d_hidden_, d_branch_.matrix(), a.hidden, w.down);
    back_through(context, d_normed, d_w.gate_up, d_hidden_, a.norm_2.normed, w.gate_up);
    add_rms_norm_backward(context, d_stream_, d_branch_, d_w.norm_2, d_normed, a.norm_2, w.norm_2,
                          dropout_within(pass, layer));

    attention_backward(pass, layer, d_normed);
    add_rms_norm_backward(context, d_stream_, d_branch_, d_w.norm_1, d_normed, a.norm_1, w.norm_1,
                          dropout_before(pass, layer));
    if (gradient_ready) gradient_ready(blocks_[layer].attention.to_q.project.weight.gradient);
  }
  scatter_add(context, tokens_.gradient, d_stream_, pass.ids);
}

// From d_branch_ to the gradient of the first norm's output.
void FusedLlama::attention_backward(const Pass& pass, int64_t layer, Tensor d_normed) {
  Context& context = pass.context;
  const JoinedWeights w = weights(layer), d_w = weights(layer, &Parameter::gradient);
  const Kept& a = kept_[layer];
  const int64_t heads = config.heads;

  if (d_w.projection_bias) add_column_sums(context, d_w.projection_bias, d_branch_.matrix());
  back_through(context, d_mixed_, d_w.projection, d_branch_, a.mixed, w.projection);

  const Qkv d_qkv = split(d_qkv_);
  const Tensor d_out = split_heads(d_mixed_, heads), out = split_heads(a.mixed, heads);
  const AttentionOptions causal{/*causal=*/true};
  Qkv d_of_heads = d_qkv;
  if (d_kv_of_heads_ &&
      !backward_sums_groups(context, d_qkv, d_out, out, a.saved, rotated(a), causal)) {
    d_of_heads.k = split_heads(d_kv_of_heads_[0], heads);
    d_of_heads.v = split_heads(d_kv_of_heads_[1], heads);
  }
  attention_backward_versions().run(context, d_of_heads, d_out, out, a.saved, rotated(a), causal);
  norm_rope_backward(context, d_qkv, d_w.head_norms, d_of_heads, split(a.qkv), w.head_norms,
                     angles_);

  int64_t first = 0;
  for (const Tensor& d_bias : d_w.qkv_biases) {
    if (!d_bias) break;
    add_column_sums(context, d_bias, d_qkv_.matrix().slice(1, first, d_bias.count()));
    first += d_bias.count();
  }
  back_through(context, d_normed, d_w.qkv, d_qkv_, a.norm_1.normed, w.qkv);
}

// Makes what the blocks share what forward had left there for this one.
void FusedLlama::recompute(const Pass& pass, int64_t layer) {
  const Span span(pass.context, "recompute");
  const JoinedWeights w = weights(layer);
  const Kept& a = kept_[layer];
  add_rms_norm(pass.context, a.norm_1, {}, a.norm_1.sum, w.norm_1, config.epsilon, {});
  if (recompute_ == Recompute::full) return up_to_swiglu(pass, layer);
  add_rms_norm(pass.context, a.norm_2, {}, a.norm_2.sum, w.norm_2, config.epsilon, {});
  linear_swiglu(pass.context, a.gated, a.hidden, {}, {});
}

JoinedWeights FusedLlama::weights(int64_t layer, Tensor Parameter::*member) const {
  const LlamaBlock& block = blocks_[layer];
  const RotaryLayer &q = block.attention.to_q, &k = block.attention.to_k;
  const LinearLayer &v = block.attention.to_v, &projection = block.attention.project;
  const auto of_norm = [&](const RmsNormLayer& norm) {  // always f32
    return member == &Parameter::gradient ? norm.weight.gradient : norm.weight.master;
  };
  HeadNorms head_norms;
  if (q.norm && k.norm) head_norms = {of_norm(*q.norm), of_norm(*k.norm), config.epsilon};
  return {of_norm(block.norm_1),
          joined({&q.project, &k.project, &v}, member),
          {q.project.bias.*member, k.project.bias.*member, v.bias.*member},
          head_norms,
          projection.weight.*member,
          projection.bias.*member,
          of_norm(block.norm_2),
          joined({&block.mlp.gate, &block.mlp.up}, member),
          block.mlp.down.weight.*member};
}

Qkv FusedLlama::split(Tensor packed) const {
  return split_grouped_qkv(packed, config.heads, config.kv_heads);
}

Qkv FusedLlama::rotated(const Kept& kept) const {
  const Qkv qkv = split(kept.qkv);
  if (!kept.rotated) return qkv;
  const Tensor both = split_heads(kept.rotated, config.heads + config.kv_heads);
  return {both.slice(2, 0, config.heads), both.slice(2, config.heads, config.kv_heads), qkv.v};
}

Tensor FusedLlama::joined_bias(const JoinedWeights& w) const {
  if (!w.qkv_biases[0]) return {};
  int64_t first = 0;
  for (const Tensor& bias : w.qkv_biases) {
    copy(qkv_bias_.slice(0, first, bias.count()), bias);
    first += bias.count();
  }
  return qkv_bias_;
}

// Of the MLP's branch in the block before. The embedding has none.
Dropout FusedLlama::dropout_before(const Pass& pass, int64_t layer) const {
  return layer > 0 ? dropout_in(pass, config.dropout, blocks_[layer - 1].add_2.site) : Dropout{};
}

Dropout FusedLlama::dropout_within(const Pass& pass, int64_t layer) const {
  return dropout_in(pass, config.dropout, blocks_[layer].add_1.site);
}

void FusedLlama::allocate(const Context& context, Arena& arena, const Workload& workload) {
  const int64_t batch = workload.sequences, length = workload.length, tokens = batch * length;
  const int64_t queries = config.heads * config.head_size, qkv_width = queries + 2 * kv_width();
  const Type type = context.type();
  const auto per_token = [&](const char* name, int64_t size) {
    return arena.allocate(name, {batch, length, size}, type);
  };
  const auto stream = [&] { return per_token("the residual stream", width()); };
  const auto normed = [&] {
    return Normed{stream(), per_token("a norm's output", width()),
                  arena.allocate("a norm's statistics", {batch, length})};
  };
  const auto of_mlp = [&](int64_t size) {
    return arena.allocate("an MLP's hidden layer", {tokens, size}, type);
  };

  angles_ = arena.allocate("RoPE's table", {length, config.head_size});
  if (config.qkv_bias) qkv_bias_ = arena.allocate("a block's biases", {qkv_width}, type);
  branch_ = per_token("a branch's output", width());
  last_ = normed();

  // Each block begins as a copy of the one before, and then gets what it may not share.
  Kept a{last_, {}, {}, {}, {}, last_, {}, {}};
  kept_.clear();
  for (int64_t layer = 0; layer < config.layers; ++layer) {
    const auto own = [&](Recompute shared_from) {
      return layer == 0 || (workload.training && recompute_ < shared_from);
    };
    if (workload.training) {
      a.norm_1 = own(Recompute::selective) ? normed()
                                           : Normed{stream(), a.norm_1.normed, a.norm_1.statistics};
      if (own(Recompute::selective)) {
        a.norm_2 = normed();
      } else if (own(Recompute::full)) {
        a.norm_2.sum = stream();
      }
    }
    if (own(Recompute::selective)) a.gated = of_mlp(config.inner);
    if (own(Recompute::full)) {
      a.qkv = per_token("queries, keys and values", qkv_width);
      a.mixed = per_token("attention's output", queries);
      a.hidden = of_mlp(2 * config.inner);
    }
    if (own(Recompute::full) && workload.training) {
      a.saved = arena.allocate("attention's state",
                               attention_saved_shape(context, batch, config.heads, length, length));
      if (config.qk_norm) a.rotated = per_token("queries and keys", queries + kv_width());
    }
    kept_.push_back(a);
  }
  if (!workload.training) return;

  // Only dropout makes a branch's gradient differ from the stream's.
  d_stream_ = per_token("the stream's gradient", width());
  d_branch_ = config.dropout > 0 ? per_token("a branch's gradient", width()) : d_stream_;
  d_hidden_ = of_mlp(2 * config.inner);
  d_mixed_ = queries == width() ? branch_ : per_token("attention's output", queries);
  d_qkv_ = per_token("queries, keys and values", qkv_width);
  if (config.kv_heads < config.heads) {
    d_kv_of_heads_ = arena.allocate("keys and values", {2, batch, length, queries}, type);
  }
}

// Only attention's plain version borrows much: keys and values for each head, and d_scores.
int64_t FusedLlama::scratch_bytes(const Context& context) const {
  const Kept& a = kept_[0];
  if (context.tuned("attention") || !a.saved) return 0;
  return 2 * a.mixed.bytes() + a.saved.bytes();
}

std::unique_ptr<Decoder> FusedLlama::decoder(Context& context) {
  const Span span(context, "decoder");
  return llama_decoder_versions().pick(context, *this).code(context, *this);
}

std::unique_ptr<Decoder> composed::llama_decoder(Context& context, const FusedLlama& model) {
  return std::make_unique<CachedDecoder>(context, std::make_unique<FusedLlama>(model.config),
                                         model.parameters);
}

}  // namespace pop
