// The whole model. Calling a layer goes forward, and its backward() takes the same steps in
// reverse. A layer enters its own parameters in the model's table, under Hugging Face's names.
#include "05_gpt_mini/gpt.hpp"

#include "01_embedding/embedding.hpp"
#include "05_gpt_mini/gelu.hpp"
#include "05_gpt_mini/kv_cache.hpp"
#include "05_gpt_mini/layer_norm.hpp"

namespace pop {
namespace {

const Initialiser small = Initialiser::normal(0.02f);

// 2 * layers branches add their variances to the stream, so each starts with that much less.
Initialiser smaller(const Gpt& gpt) {
  return Initialiser::normal(small.scale / std::sqrt(2.0f * gpt.config.layers));
}

struct NormLayer {
  Gpt& gpt;
  std::string name;
  const Parameter& weight =
      gpt.parameters.add(name + ".weight", {gpt.width()}, all_ones, Decay::no);
  const Parameter& bias = gpt.parameters.add(name + ".bias", {gpt.width()}, all_zeros, Decay::no);
  const Tensor& out = gpt.activations.add(name, gpt.width());
  const Tensor& statistics = gpt.activations.add(name, 2, Activations::statistics);
  Tensor in = {};

  Tensor operator()(const Pass& pass, Tensor x) {
    in = x.matrix();
    layer_norm(pass.context, out.matrix(), statistics.matrix(), in, weight.value, bias.value);
    return out;
  }
  void backward(const Pass& pass, Tensor d_x, Tensor d_out) {  // adds to d_x
    layer_norm_backward(pass.context, d_x.matrix(), weight.gradient, bias.gradient, d_out.matrix(),
                        statistics.matrix(), in, weight.value);
  }
};

// [region attention]
struct AttentionLayer {
  Gpt& gpt;
  std::string name;
  int64_t width = gpt.width(), heads = gpt.config.heads;
  int site = gpt.dropout_sites++;
  LinearLayer to_qkv{gpt, name + ".c_attn", width, 3 * width, small};
  LinearLayer project{gpt, name + ".c_proj", width, width, smaller(gpt)};
  const Tensor& mixed = gpt.activations.add(name, width);
  const Tensor& saved = gpt.activations.add(name, heads, Activations::of_attention);
  const Tensor& d_qkv = gpt.activations.add(name, 3 * width, Activations::gradients);
  Qkv qkv = {};
  AttentionOptions options = {/*causal=*/true};

  Tensor operator()(const Pass& pass, Tensor x) {
    qkv = split_qkv(to_qkv(pass, x), heads);
    if (gpt.cache) qkv = gpt.cache->extend(qkv);  // the keys and values of all tokens so far
    options.offset = start_of(gpt);
    options.dropout = dropout_in(pass, gpt.config.dropout.attention, site);
    attention(pass.context, split_heads(mixed, heads), saved, qkv, options);
    return project(pass, mixed);
  }
  Tensor backward(const Pass& pass, Tensor d_out) {
    const Tensor d_mixed = split_heads(project.backward(pass, d_out), heads);
    attention_backward(pass.context, split_qkv(d_qkv, heads), d_mixed, split_heads(mixed, heads),
                       saved, qkv, options);
    return to_qkv.backward(pass, d_qkv);
  }
};
// [endregion]

// [region mlp]
// The multi-layer perceptron: each token's vector, by itself, is widened, put through the
// activation function, and narrowed again.
struct MlpLayer {
  Gpt& gpt;
  std::string name;
  LinearLayer up{gpt, name + ".c_fc", gpt.width(), gpt.config.inner, small};
  LinearLayer down{gpt, name + ".c_proj", gpt.config.inner, gpt.width(), smaller(gpt)};
  const Tensor& activated = gpt.activations.add(name, gpt.config.inner);

  Tensor operator()(const Pass& pass, Tensor x) {
    gelu(pass.context, activated, up(pass, x));
    return down(pass, activated);
  }
  Tensor backward(const Pass& pass, Tensor d_out) {
    const Tensor d_hidden = down.backward(pass, d_out);
    gelu_backward(pass.context, d_hidden, d_hidden, up.out);
    return up.backward(pass, d_hidden);
  }
};
// [endregion]

// [region block]
struct Block {
  Gpt& gpt;
  std::string name;
  NormLayer norm_1{gpt, name + ".ln_1"};
  AttentionLayer attention{gpt, name + ".attn"};
  AddLayer add_1{gpt, gpt.config.dropout.residual};
  NormLayer norm_2{gpt, name + ".ln_2"};
  MlpLayer mlp{gpt, name + ".mlp"};
  AddLayer add_2{gpt, gpt.config.dropout.residual};
};
// [endregion]

struct TextbookGpt : Gpt {
  const Parameter& tokens = parameters.add("wte.weight", {config.vocabulary, width()}, small,
                                           Decay::yes, padded_vocabulary(config.vocabulary));
  const Parameter& positions = parameters.add("wpe.weight", {window(), width()}, small, Decay::yes);
  const Tensor& embedded = activations.add("embedded", width());
  const Tensor& d_x = activations.add("the stream", width(), Activations::gradients);
  AddLayer begin{*this, config.dropout.embedding};
  std::vector<Block> blocks = [this] {
    std::vector<Block> all;
    for (int64_t i = 0; i < config.layers; ++i) all.push_back({*this, concat("h.", i)});
    return all;
  }();
  NormLayer norm{*this, "ln_f"};
  using Gpt::Gpt;

  // [region forward]
  Tensor forward(const Pass& pass) override {
    lookup(pass.context, embedded, tokens.value, pass.ids);
    add_positions(pass.context, embedded, positions.value, start_of(*this));
    Tensor x = begin(pass, {}, embedded);
    for (Block& b : blocks) {
      x = b.add_1(pass, x, b.attention(pass, b.norm_1(pass, x)));  // x += attention(norm(x))
      x = b.add_2(pass, x, b.mlp(pass, b.norm_2(pass, x)));        // x += mlp(norm(x))
    }
    return norm(pass, x);
  }
  // [endregion]

  // [region backward]
  void backward(const Pass& pass, Tensor d_features) override {
    zero(d_x);
    norm.backward(pass, d_x, d_features);
    for (auto b = blocks.rbegin(); b != blocks.rend(); ++b) {
      b->norm_2.backward(pass, d_x, b->mlp.backward(pass, b->add_2.backward(pass, d_x)));
      b->norm_1.backward(pass, d_x, b->attention.backward(pass, b->add_1.backward(pass, d_x)));
    }
    const Tensor d_embedded = begin.backward(pass, d_x);
    add_positions_backward(pass.context, positions.gradient, d_embedded);
    scatter_add(pass.context, tokens.gradient, d_embedded, pass.ids);
  }
  // [endregion]

  Head head() const override { return {config.vocabulary, tokens.value, {}, tokens.gradient, {}}; }

  std::unique_ptr<Decoder> decoder(Context& context) override {
    return std::make_unique<CachedDecoder>(context, textbook_gpt(config), parameters);
  }
};

}  // namespace

std::unique_ptr<Gpt> textbook_gpt(const GptConfig& config) {
  return std::make_unique<TextbookGpt>(config);
}

}  // namespace pop
