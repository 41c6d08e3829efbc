#include "05_gpt_mini/huggingface/config_json.hpp"

#include <set>

#include "03_training_loop/files/checkpoint_names.hpp"
#include "03_training_loop/files/excerpt.hpp"
#include "05_gpt_mini/huggingface/settings_json.hpp"
#include "05_gpt_mini/layer_norm.hpp"

namespace pop {
namespace {

[[noreturn]] void refuse(const Json& setting, const std::string& supported) {
  throw InputError(setting.origin(), " is ", excerpt(setting.dump()),
                   ", but this program has only GPT-2's ", supported);
}

void refuse_other_maths(const Json& json) {
  if (!json.has("model_type") && !json.has("n_embd")) {
    throw InputError(json.origin(), " does not describe a GPT-2: it has no \"model_type\". If ",
                     "another stage trained this model, give it to that stage");
  }
  if (json.has("model_type") && json["model_type"].text() != "gpt2") {
    refuse(json["model_type"], "architecture, \"gpt2\"");
  }
  if (json.has("activation_function")) {
    const std::set<std::string> with_tanh = {"gelu_new", "gelu_fast", "gelu_accurate",
                                             "gelu_pytorch_tanh", "gelu_python_tanh"};
    if (with_tanh.count(json["activation_function"].text()) == 0) {
      refuse(json["activation_function"], "\"gelu_new\"");
    }
  }
  if (json.has("layer_norm_epsilon") &&
      static_cast<float>(json["layer_norm_epsilon"].number(0, 1)) != norm_epsilon) {
    refuse(json["layer_norm_epsilon"], "1e-5");
  }
  const std::pair<const char*, bool> switches[] = {{"scale_attn_weights", true},
                                                   {"scale_attn_by_inverse_layer_idx", false},
                                                   {"add_cross_attention", false},
                                                   {"is_causal", true},
                                                   {"tie_word_embeddings", true}};
  for (const auto& [key, ours] : switches) {
    if (json.has(key) && json[key].boolean() != ours) refuse(json[key], ours ? "true" : "false");
  }
  if (json.has("pruned_heads") && !json["pruned_heads"].members().empty()) {
    refuse(json["pruned_heads"], "full set of heads");
  }
  if (json.has("quantization_config")) {
    refuse(json["quantization_config"], "weights in floating point");
  }
}

}  // namespace

Json config_to_json(const GptConfig& config) {
  Json json;
  json.set("model_type", "gpt2")
      .set("architectures", Json::array({"GPT2LMHeadModel"}))
      .set("vocab_size", config.vocabulary)
      .set("n_positions", config.positions)
      .set("n_ctx", config.positions)  // its older name, which llama.cpp's converter reads
      .set("n_layer", config.layers)
      .set("n_head", config.heads)
      .set("n_embd", config.width)
      .set("n_inner", config.inner)
      .set("activation_function", "gelu_new")
      .set("layer_norm_epsilon", norm_epsilon)
      .set("embd_pdrop", config.dropout.embedding)
      .set("attn_pdrop", config.dropout.attention)
      .set("resid_pdrop", config.dropout.residual)
      .set("tie_word_embeddings", true);
  return json;
}

// A key that is absent has the value that transformers gives it: that of the smallest GPT-2.
GptConfig config_from_json(const Json& json) {
  refuse_other_maths(json);
  const auto size = [&](const char* key, int64_t absent, int64_t most) {
    return json.has(key) ? json[key].integer(1, most) : absent;
  };
  // Four sizes also go by the name that other models use, and where both are given that one wins.
  const auto either = [&](const char* key, const char* alias) {
    return json.has(alias) ? alias : key;
  };
  const auto rate = [&](const char* key) {
    return json.has(key) ? static_cast<float>(json[key].number(0, 1)) : 0.1f;
  };
  GptConfig config;
  config.vocabulary = size("vocab_size", 50257, largest_gpt.vocabulary);
  config.positions =
      size(either("n_positions", "max_position_embeddings"), 1024, largest_gpt.positions);
  config.layers = size(either("n_layer", "num_hidden_layers"), 12, largest_gpt.layers);
  config.heads = size(either("n_head", "num_attention_heads"), 12, largest_gpt.heads);
  config.width = size(either("n_embd", "hidden_size"), 768, largest_gpt.width);
  config.inner = size("n_inner", 4 * config.width, largest_gpt.inner);
  config.dropout = {rate("embd_pdrop"), rate("attn_pdrop"), rate("resid_pdrop")};
  try {
    check_config(config);
  } catch (const InputError& error) {
    throw InputError(json.origin(), ": ", error.what());
  }
  return config;
}

Json with_inherited_keys(const Json& ours, const Json& stored) {
  nlohmann::json config = stored.value();
  config.erase(checkpoint_names::notes);
  for (const char* key : {"dtype", "torch_dtype"}) {  // transformers would round our weights to it
    if (config.contains(key)) config[key] = "float32";
  }
  config = huggingface::fit_to_pass_on(config);
  config.update(ours.value());
  return Json(config);
}

// The head is the token embedding again, and the two "biases" of attention are its causal mask.
std::string gpt_parameter_name(const std::string& stored) {
  if (stored == "lm_head.weight") return "wte.weight";
  if (ends_with(stored, ".attn.bias") || ends_with(stored, ".attn.masked_bias")) return "";
  const std::string prefix = "transformer.";
  return stored.compare(0, prefix.size(), prefix) == 0 ? stored.substr(prefix.size()) : stored;
}

}  // namespace pop
