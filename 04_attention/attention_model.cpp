#include "04_attention/attention_model.hpp"

#include <cmath>

#include "01_embedding/embedding.hpp"
#include "02_lstm_cell/linear.hpp"
#include "02_lstm_cell/matmul.hpp"
#include "03_training_loop/sampler/decoder.hpp"
#include "04_attention/versions.hpp"

namespace pop {

AttentionModel::AttentionModel(const AttentionConfig& config) : config_(config) {
  const int64_t width = config.width;
  expect(config.layers > 0, "an attention model needs a layer");
  expect_heads_divide(width, config.heads);
  const Initialiser unit = Initialiser::normal(1);
  const Initialiser small = Initialiser::uniform(1 / std::sqrt(static_cast<float>(width)));

  embedding_ = &parameters.add("embedding", {config.vocabulary, width}, unit, Decay::yes);
  if (config.positions == Positions::learned) {
    positions_ = &parameters.add("positions", {config.context, width}, unit, Decay::yes);
  }
  for (int l = 0; l < config.layers; ++l) {
    const std::string name = concat("layers.", l, ".");
    layers_.push_back({&parameters.add(name + "qkv", {width, 3 * width}, small, Decay::yes),
                       &parameters.add(name + "projection", {width, width}, small, Decay::yes)});
  }
  head_ = &parameters.add("head", {config.vocabulary, width}, small, Decay::yes);
}

void AttentionModel::embed(Context& context, Tensor x, Tensor ids, Tensor waves,
                           Offset offset) const {
  lookup(context, x, embedding_->value, ids);
  if (waves) sinusoidal_positions(context, waves);
  if (waves || positions_) add_positions(context, x, waves ? waves : positions_->value, offset);
}

// [region passes]
Tensor AttentionModel::forward(const Pass& pass) {
  Context& context = pass.context;
  const int heads = config_.heads;
  embed(context, layers_.front().input, pass.ids, waves_, {});
  for (const Layer& l : layers_) {
    linear(context, l.qkv, l.input, l.qkv_weight->value);
    attention(context, split_heads(l.mixed, heads), l.saved, split_qkv(l.qkv, heads), {});
    matmul(context, l.output.matrix(), l.mixed.matrix(), l.projection->value, l.input.matrix());
  }
  return layers_.back().output;
}

// A layer adds to x, so d_x passes through it unchanged, and the layer adds its own share.
void AttentionModel::backward(const Pass& pass, Tensor d_x) {
  Context& context = pass.context;
  const int heads = config_.heads;
  for (auto l = layers_.rbegin(); l != layers_.rend(); ++l) {
    const Parameter &projection = *l->projection, &weight = *l->qkv_weight;
    linear_backward(context, d_mixed_, projection.gradient, {}, d_x, l->mixed, projection.value);
    attention_backward(context, split_qkv(d_qkv_, heads), split_heads(d_mixed_, heads),
                       split_heads(l->mixed, heads), l->saved, split_qkv(l->qkv, heads), {});
    linear_backward(context, {}, weight.gradient, {}, d_qkv_, l->input, weight.value);
    matmul(context, d_x.matrix(), d_qkv_.matrix(), weight.value.transposed(), d_x.matrix());
  }
  if (positions_) add_positions_backward(context, positions_->gradient, d_x);
  scatter_add(context, embedding_->gradient, d_x, pass.ids);
}
// [endregion]

Head AttentionModel::head() const {
  return {config_.vocabulary, head_->value, {}, head_->gradient, {}};
}

Tensor AttentionModel::allocate_waves(Arena& arena) const {
  if (config_.positions != Positions::sinusoidal) return {};
  return arena.allocate("sinusoidal positions", {config_.context, config_.width});
}

void AttentionModel::allocate(const Context& context, Arena& arena, const Workload& workload) {
  const int64_t batch = workload.sequences, length = workload.length;
  const auto activations = [&](const char* name, int64_t widths) {
    return arena.allocate(name, {batch, length, widths * config_.width}, context.type());
  };
  const Shape saved = attention_saved_shape(context, batch, config_.heads, length, length);
  waves_ = allocate_waves(arena);
  Tensor x = activations("the embedded tokens", 1);
  for (Layer& layer : layers_) {
    layer.input = x;
    layer.qkv = activations("queries, keys and values", 3);
    layer.saved = workload.training ? arena.allocate("what attention saves", saved) : Tensor();
    layer.mixed = activations("attention's output", 1);
    layer.output = x = activations("a layer's output", 1);
  }
  d_mixed_ = workload.training ? activations("the gradient of attention's output", 1) : Tensor();
  d_qkv_ = workload.training ? activations("the gradient of q, k and v", 3) : Tensor();
}

// On average a query sees half of the keys, and takes two dot products with each.
double AttentionModel::flops_per_token(int64_t length) const {
  const double width = config_.width;
  return 2 * width * (config_.layers * (4 * width + length) + config_.vocabulary);
}

Buffer AttentionModel::maps(int layer) const {
  return attention_maps(split_qkv(layers_.at(layer).qkv.slice(0, 0, 1), config_.heads));
}

// Reading a text a little at a time. A token's key and value never change once they are made, so
// the decoder keeps them, and new queries attend to all that it has kept.
class AttentionModel::CacheDecoder : public Decoder {
 public:
  CacheDecoder(Context& context, const AttentionModel& model)
      : context_(context), model_(model), arena_(context) {
    const int64_t window = model.window(), width = model.width();
    ids_ = arena_.allocate("ids", {1, window}, Type::i32);
    x_ = arena_.allocate("features", {1, window, width}, context.type());
    mixed_ = arena_.allocate("attention's output", {1, window, width}, context.type());
    for (size_t l = 0; l < model.layers_.size(); ++l) {
      caches_.push_back(arena_.allocate("a cache", {1, window, 3 * width}, context.type()));
    }
    waves_ = model.allocate_waves(arena_);
    logits_ = arena_.allocate("logits", {1, model.config_.vocabulary});
  }

  void reset() override { known_ = 0; }

  Tensor feed(const std::vector<int>& ids) override {
    const int count = static_cast<int>(ids.size()), heads = model_.config_.heads;
    if (count == 0 || known_ + count > model_.window()) {
      throw InputError("cannot read ", count, " tokens after ", known_,
                       ": the model takes from 1 to ", model_.window(), " in all");
    }
    const auto fresh = [&](Tensor tensor) { return tensor.slice(1, known_, count); };
    copy_ids(fresh(ids_), ids, model_.config_.vocabulary);
    const Tensor x = fresh(x_), mixed = fresh(mixed_);
    model_.embed(context_, x, fresh(ids_), waves_, {known_});
    for (size_t l = 0; l < caches_.size(); ++l) {
      const Layer& layer = model_.layers_[l];
      // [region cache]
      linear(context_, fresh(caches_[l]), x, layer.qkv_weight->value);
      const Qkv all = split_qkv(caches_[l], heads);
      AttentionOptions options;
      options.offset = {known_};
      attention(context_, split_heads(mixed, heads), {}, {fresh(all.q), all.k, all.v}, options);
      // [endregion]
      matmul(context_, x[0], mixed[0], layer.projection->value, x[0]);
    }
    known_ += count;
    matmul(context_, logits_, x[0].slice(0, count - 1, 1), model_.head_->value.transposed());
    return logits_.flat();
  }

 private:
  Context& context_;
  const AttentionModel& model_;
  Arena arena_;
  Tensor ids_, x_, mixed_, waves_, logits_;
  std::vector<Tensor> caches_;  // q, k and v of every token so far, for each layer
  int known_ = 0;
};

std::unique_ptr<Decoder> AttentionModel::decoder(Context& context) {
  return std::make_unique<CacheDecoder>(context, *this);
}

}  // namespace pop
