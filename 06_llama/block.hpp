// Today's transformer block, as in Llama (Touvron and others, 2023) and Qwen:
//
//   x += attention(rms_norm(x))      with rotated queries and keys, and fewer key-value heads
//   x += swiglu_mlp(rms_norm(x))
//
// As in stage 05, calling a layer goes forward, and its backward() takes the same steps in reverse.
// A layer enters its own parameters in the model's table, under Hugging Face's names.
#pragma once

#include <optional>

#include "05_gpt_mini/kv_cache.hpp"
#include "06_llama/lora.hpp"
#include "06_llama/rms_norm.hpp"
#include "06_llama/rope.hpp"
#include "06_llama/swiglu.hpp"

namespace pop {

// [region config]
struct LlamaConfig {
  int64_t vocabulary = 0;
  int64_t positions = 0;  // the longest text that it was trained to read
  int64_t layers = 0;
  int64_t heads = 0, kv_heads = 0;  // each group of heads / kv_heads shares its keys and values
  int64_t head_size = 0;            // most often width / heads
  int64_t width = 0;                // of the residual stream
  int64_t inner = 0;                // of the MLP: about 8/3 of the width

  float epsilon = 1e-5f;  // of the norms
  RopeFrequencies rope = {};
  bool tied = true;       // whether the head shares its weights with the token embedding
  bool qk_norm = false;   // Qwen3 has an RMSNorm on each head's query and key
  bool qkv_bias = false;  // Qwen2 has biases on the queries, keys and values
  bool projection_bias = false, mlp_bias = false;

  float dropout = 0;        // on both branches
  bool zero_start = false;  // whether the branches, and an untied head, give zeros at first
  int64_t lora_rank = 0;    // if above 0, the weights are frozen, and updates of this rank learn
};
// [endregion]

// The first linear layers of a branch read the stream. Their weights start at a size that gives
// outputs of one size at every width. GPT-2's 0.02 would leave a narrow SwiGLU's product near zero.
inline TunableLinear from_stream(Transformer& model, const LlamaConfig& config,
                                 const std::string& name, int64_t outputs, bool biased) {
  const Initialiser start = Initialiser::uniform(1 / std::sqrt(1.0f * config.width));
  return {{model, name, config.width, outputs, start, biased, /*transposed=*/true}};
}

// The last one writes what is added to the stream, and starts as small as GPT-2's.
inline TunableLinear to_stream(Transformer& model, const LlamaConfig& config,
                               const std::string& name, int64_t inputs, bool biased) {
  const Initialiser start =
      config.zero_start ? all_zeros : Initialiser::normal(0.02f / std::sqrt(2.0f * config.layers));
  return {{model, name, inputs, config.width, start, biased, /*transposed=*/true}};
}

// Where several layers read one tensor, its gradient is the sum of theirs. Returns `total`.
inline Tensor add_to(const Pass& pass, Tensor total, Tensor more) {
  dropout_add(pass.context, total, total, more, {}, {});
  return total;
}

// [region norm]
struct RmsNormLayer {
  Transformer& model;
  std::string name;
  float epsilon;
  int64_t width = model.width();
  int64_t rows = 1;  // of each token: more if its heads are normed one by one
  const Parameter& weight = model.parameters.add(name + ".weight", {width}, all_ones, Decay::no);
  const Tensor& out = model.activations.add(name, rows* width);
  const Tensor& rrms = model.activations.add(name, rows, Activations::statistics);
  Tensor in = {};

  Tensor matrix(Tensor x) const { return x.reshaped({x.count() / width, width}); }
  Tensor operator()(const Pass& pass, Tensor x) {
    in = x;
    rms_norm(pass.context, matrix(out), rrms.flat(), matrix(in), weight.master, epsilon);
    return out;
  }
  void backward(const Pass& pass, Tensor d_x, Tensor d_out) {  // adds to d_x
    rms_norm_backward(pass.context, matrix(d_x), weight.gradient, matrix(d_out), rrms.flat(),
                      matrix(in), weight.master);
  }
};
// [endregion]

inline std::optional<RmsNormLayer> norm_of_heads(Transformer& model, const LlamaConfig& config,
                                                 const std::string& name, int64_t heads) {
  if (!config.qk_norm) return {};
  return RmsNormLayer{model, name, config.epsilon, config.head_size, heads};
}

// [region rotary]
// Makes the queries, or the keys: rope(norm(linear(x))), with the norm only in some models.
struct RotaryLayer {
  Transformer& model;
  const LlamaConfig& config;
  std::string name;
  int64_t heads;
  int64_t width = heads * config.head_size;
  TunableLinear project = from_stream(model, config, name + "_proj", width, config.qkv_bias);
  std::optional<RmsNormLayer> norm = norm_of_heads(model, config, name + "_norm", heads);
  const Tensor& d_projected = model.activations.add(name, width, Activations::gradients);

  Tensor operator()(const Pass& pass, Tensor x, Tensor angles) {
    x = project(pass, x);
    if (norm) x = (*norm)(pass, x);
    rope(pass.context, split_heads(x, heads), angles);
    return split_heads(x, heads);
  }
  Tensor backward(const Pass& pass, Tensor d_out, Tensor angles) {
    rope_backward(pass.context, split_heads(d_out, heads), angles);
    if (!norm) return project.backward(pass, d_out);
    zero(d_projected);
    norm->backward(pass, d_projected, d_out);
    return project.backward(pass, d_projected);
  }
};
// [endregion]

// [region attention]
struct GroupedAttentionLayer {
  Transformer& model;
  const LlamaConfig& config;
  std::string name;
  int64_t heads = config.heads, kv_heads = config.kv_heads;
  RotaryLayer to_q{model, config, name + ".q", heads};
  RotaryLayer to_k{model, config, name + ".k", kv_heads};
  TunableLinear to_v = from_stream(model, config, name + ".v_proj", to_k.width, config.qkv_bias);
  TunableLinear project =
      to_stream(model, config, name + ".o_proj", to_q.width, config.projection_bias);
  const Tensor& mixed = model.activations.add(name, to_q.width);
  const Tensor& saved = model.activations.add(name, heads, Activations::of_attention);
  const Tensor& d_q = model.activations.add(name, to_q.width, Activations::gradients);
  const Tensor& d_k = model.activations.add(name, to_k.width, Activations::gradients);
  const Tensor& d_v = model.activations.add(name, to_k.width, Activations::gradients);
  Qkv qkv = {};

  Tensor operator()(const Pass& pass, Tensor x, Tensor angles) {
    qkv = {to_q(pass, x, angles), to_k(pass, x, angles), split_heads(to_v(pass, x), kv_heads)};
    if (model.cache) qkv = model.cache->extend(qkv);  // the keys go in already rotated
    attention(pass.context, split_heads(mixed, heads), saved, qkv,
              {/*causal=*/true, start_of(model)});
    return project(pass, mixed);
  }
  Tensor backward(const Pass& pass, Tensor d_out, Tensor angles) {
    const Tensor d_mixed = split_heads(project.backward(pass, d_out), heads);
    const Qkv d_qkv{split_heads(d_q, heads), split_heads(d_k, kv_heads),
                    split_heads(d_v, kv_heads)};
    attention_backward(pass.context, d_qkv, d_mixed, split_heads(mixed, heads), saved, qkv,
                       {/*causal=*/true});
    const Tensor d_x = to_v.backward(pass, d_v);
    add_to(pass, d_x, to_k.backward(pass, d_k, angles));
    return add_to(pass, d_x, to_q.backward(pass, d_q, angles));
  }
};
// [endregion]

// [region mlp]
struct SwigluLayer {
  Transformer& model;
  const LlamaConfig& config;
  std::string name;
  TunableLinear gate =
      from_stream(model, config, name + ".gate_proj", config.inner, config.mlp_bias);
  TunableLinear up = from_stream(model, config, name + ".up_proj", config.inner, config.mlp_bias);
  TunableLinear down = to_stream(model, config, name + ".down_proj", config.inner, config.mlp_bias);
  const Tensor& gated = model.activations.add(name, config.inner);
  const Tensor& d_gate = model.activations.add(name, config.inner, Activations::gradients);

  Tensor operator()(const Pass& pass, Tensor x) {
    gate(pass, x);
    up(pass, x);
    swiglu(pass.context, gated, gate.out, up.out);
    return down(pass, gated);
  }
  Tensor backward(const Pass& pass, Tensor d_out) {
    const Tensor d_gated = down.backward(pass, d_out), d_up = d_gated;  // in its place
    swiglu_backward(pass.context, d_gate, d_up, d_gated, gate.out, up.out);
    const Tensor d_x = up.backward(pass, d_up);
    return add_to(pass, d_x, gate.backward(pass, d_gate));
  }
};
// [endregion]

// [region block]
struct LlamaBlock {
  Transformer& model;
  const LlamaConfig& config;
  std::string name;
  RmsNormLayer norm_1{model, name + ".input_layernorm", config.epsilon};
  GroupedAttentionLayer attention{model, config, name + ".self_attn"};
  AddLayer add_1{model, config.dropout, name + ".middle"};
  RmsNormLayer norm_2{model, name + ".post_attention_layernorm", config.epsilon};
  SwigluLayer mlp{model, config, name + ".mlp"};
  AddLayer add_2{model, config.dropout, name + ".out"};

  Tensor operator()(const Pass& pass, Tensor x, Tensor angles) {
    x = add_1(pass, x, attention(pass, norm_1(pass, x), angles));  // x += attention(norm(x))
    return add_2(pass, x, mlp(pass, norm_2(pass, x)));             // x += mlp(norm(x))
  }
  void backward(const Pass& pass, Tensor d_x, Tensor angles) {  // adds to d_x
    norm_2.backward(pass, d_x, mlp.backward(pass, add_2.backward(pass, d_x)));
    norm_1.backward(pass, d_x, attention.backward(pass, add_1.backward(pass, d_x), angles));
  }
};
// [endregion]

// For LoRA, and for weights in 8 bits.
inline std::vector<TunableLinear*> linear_layers(LlamaBlock& block) {
  GroupedAttentionLayer& attention = block.attention;
  return {&attention.to_q.project, &attention.to_k.project, &attention.to_v, &attention.project,
          &block.mlp.gate,         &block.mlp.up,           &block.mlp.down};
}

}  // namespace pop
