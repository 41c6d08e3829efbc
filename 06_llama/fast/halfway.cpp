#include "06_llama/fast/halfway.hpp"

#include "03_training_loop/fast/step_aside.hpp"
#include "05_gpt_mini/fast/versions.hpp"
#include "05_gpt_mini/gelu.hpp"

namespace pop {
namespace {

// Layer norm is tuned only as a part of stage 05's fused operation. This gives that nothing to add.
struct TunedLayerNorm {
  Transformer& model;
  std::string name;
  float unused_epsilon;
  int64_t width = model.width();
  const Parameter& weight = model.parameters.add(name + ".weight", {width}, all_ones, Decay::no);
  const Parameter& bias = model.parameters.add(name + ".bias", {width}, all_zeros, Decay::no);
  const Tensor &in = model.activations.add(name, width), &out = model.activations.add(name, width);
  const Tensor& statistics = model.activations.add(name, 2, Activations::statistics);

  Tensor operator()(const Pass& pass, Tensor x) {
    dropout_add_layer_norm(pass.context, {in, out, statistics}, {}, x,
                           {{}, weight.master, bias.master}, {});
    return out;
  }
  void backward(const Pass& pass, Tensor d_x, Tensor d_out) {
    dropout_add_layer_norm_backward(pass.context, d_x, d_x, {{}, weight.gradient, bias.gradient},
                                    d_out, {in, out, statistics}, {{}, weight.master, bias.master},
                                    {});
  }
};

template <class Norm>
struct HalfwayBlock {
  Transformer& model;
  const LlamaConfig& config;
  std::string name;
  Norm norm_1{model, name + ".input_layernorm", config.epsilon};
  GroupedAttentionLayer attention{model, config, name + ".self_attn"};
  AddLayer add_1{model, config.dropout};
  Norm norm_2{model, name + ".post_attention_layernorm", config.epsilon};
  LinearLayer up = from_stream(model, config, name + ".mlp.up_proj", config.inner, config.mlp_bias);
  LinearLayer down =
      to_stream(model, config, name + ".mlp.down_proj", config.inner, config.mlp_bias);
  const Tensor& activated = model.activations.add(name, config.inner);
  AddLayer add_2{model, config.dropout};

  Tensor operator()(const Pass& pass, Tensor x, Tensor angles) {
    x = add_1(pass, x, attention(pass, norm_1(pass, x), angles));
    gelu(pass.context, activated, up(pass, norm_2(pass, x)));
    return add_2(pass, x, down(pass, activated));
  }
  void backward(const Pass& pass, Tensor d_x, Tensor angles) {
    const Tensor d_hidden = down.backward(pass, add_2.backward(pass, d_x));
    gelu_backward(pass.context, d_hidden, d_hidden, up.out);
    norm_2.backward(pass, d_x, up.backward(pass, d_hidden));
    norm_1.backward(pass, d_x, attention.backward(pass, add_1.backward(pass, d_x), angles));
  }
};

template <class Norm>
class HalfwayModel : public Transformer {
 public:
  HalfwayModel(const LlamaConfig& config, bool rotary) : config_(config), rotary_(rotary) {
    for (int64_t i = 0; i < config.layers; ++i) {
      blocks_.push_back({*this, config_, concat("model.layers.", i)});
    }
  }

  void allocate(const Context& context, Arena& arena, const Workload& workload) override {
    if (rotary_) angles_ = arena.allocate("RoPE's table", {workload.length, config_.head_size});
    activations.allocate(context, arena, workload);
  }

  Tensor forward(const Pass& pass) override {
    lookup(pass.context, embedded_, tokens_.value, pass.ids);
    if (rotary_) {
      rope_table(pass.context, angles_, config_.rope, start_of(*this));
    } else {
      add_positions(pass.context, embedded_, positions_.value, start_of(*this));
    }
    Tensor x = embedded_;
    for (auto& block : blocks_) x = block(pass, x, angles_);
    return norm_(pass, x);
  }

  void backward(const Pass& pass, Tensor d_features) override {
    zero(d_x_);
    norm_.backward(pass, d_x_, d_features);
    for (auto block = blocks_.rbegin(); block != blocks_.rend(); ++block) {
      block->backward(pass, d_x_, angles_);
    }
    if (!rotary_) add_positions_backward(pass.context, positions_.gradient, d_x_);
    scatter_add(pass.context, tokens_.gradient, d_x_, pass.ids);
  }

  Head head() const override {
    return {config_.vocabulary, tokens_.value, {}, tokens_.gradient, {}};
  }
  std::unique_ptr<Decoder> decoder(Context& context) override {
    return std::make_unique<CachedDecoder>(
        context, std::make_unique<HalfwayModel>(config_, rotary_), parameters);
  }

  int64_t width() const override { return config_.width; }
  int64_t window() const override { return config_.positions; }
  int64_t layers() const override { return config_.layers; }
  int64_t kv_width() const override { return config_.kv_heads * config_.head_size; }
  double flops_per_token(int64_t length) const override {  // a Llama's, less one matrix in the MLP
    return Llama(config_).flops_per_token(length) - 2.0 * layers() * width() * config_.inner;
  }

 private:
  const LlamaConfig config_;
  const bool rotary_;
  const Initialiser small_ = Initialiser::normal(0.02f);
  const Parameter& tokens_ =
      parameters.add("model.embed_tokens.weight", {config_.vocabulary, config_.width}, small_,
                     Decay::yes, padded_vocabulary(config_.vocabulary));
  const Parameter& positions_ =
      rotary_ ? no_parameter
              : parameters.add("positions", {config_.positions, config_.width}, small_, Decay::yes);
  const Tensor& embedded_ = activations.add("embedded", config_.width);
  const Tensor& d_x_ = activations.add("the stream", config_.width, Activations::gradients);
  Norm norm_{*this, "model.norm", config_.epsilon};
  std::vector<HalfwayBlock<Norm>> blocks_;
  Tensor angles_;  // left out with learned positions
};

std::unique_ptr<Transformer> build(LlamaConfig config, Halfway halfway) {
  config.inner = 4 * config.width;
  config.qkv_bias = config.projection_bias = config.mlp_bias = halfway == Halfway::gpt2;
  if (halfway == Halfway::gpt2)
    return std::make_unique<HalfwayModel<TunedLayerNorm>>(config, false);
  return std::make_unique<HalfwayModel<RmsNormLayer>>(config, halfway == Halfway::with_rope);
}

}  // namespace

std::unique_ptr<Transformer> make_halfway(Context& context, LlamaConfig config, Halfway halfway) {
  check_config(config);
  const LlamaConfig small{61, 8, 2, 2, 2, 8, 16, 64};
  fast::hold_model_to_plain(context, [&](Context&) { return build(small, halfway); });
  return build(config, halfway);
}

}  // namespace pop
