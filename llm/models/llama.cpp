// Llama, Qwen2 and Qwen3: their presets, and their config.json and tensor names as the transformers
// library has them.
#include <nlohmann/json.hpp>
#include <set>

#include "04_attention/versions.hpp"
#include "06_llama/fast/lean_llama.hpp"
#include "common/support/text.hpp"
#include "llm/int8/int8_llama.hpp"
#include "llm/models/architecture.hpp"

namespace pop {
namespace {

// The sizes are {layers, heads, width, context, dropout}. Where the next two are 0, they follow.
Preset llama_preset(const char* name, const char* tokenizer, ModelSizes sizes, int64_t kv_heads,
                    int64_t inner, const TrainingConfig& training, const char* more_keys = "{}") {
  sizes.kv_heads = kv_heads;
  sizes.inner = inner;
  sizes.more_keys = more_keys;
  return {name, tokenizer, 0, sizes, training};
}

// [region speedrun]
// For Tiny Shakespeare. "qwen3" is a Llama with an RMSNorm on each head's query and key.
Preset speedrun() {
  TrainingConfig training;
  training.steps = 450;
  training.batch = 64;
  training.optimizer = "muon";
  training.lr = 0.006;
  training.beta2 = 0.95;
  training.weight_decay = 0.25;
  training.clip = 0;
  training.cooldown_share = 0.5;
  training.final_lr_share = 0;
  Preset preset =
      llama_preset("speedrun", "char", {4, 2, 128, 256, 0.03}, 0, 0, training,
                   R"({"model_type": "qwen3", "tie_word_embeddings": false, "zero_start": true})");
  preset.muon = {/*lr=*/0.05, /*embedding_lr=*/0.1, /*momentum=*/0.9};
  return preset;
}
// [endregion]

// [region presets]
// The last two have the blocks of SmolLM2-135M and Llama 3.2 1B, with GPT-2's tokens. They train on
// 10 billion of those, as stage 05's GPT-2 does.
std::vector<Preset> llama_presets() {
  constexpr int64_t context = 1024, batch = 512, per_step = batch * context;
  const auto pretraining = [&](double lr) {
    return cosine_schedule(10'000'000'000 / per_step, batch, lr, 375'000'000 / per_step, 0.95);
  };
  return {
      llama_preset("story", "word", {2, 4, 64, 96, 0.0}, 1, 0,
                   cosine_schedule(1600, 8, 4e-3, 40, 0.95)),
      llama_preset("nano", "char", {4, 4, 128, 64, 0.0}, 2, 0,
                   cosine_schedule(2000, 12, 1e-3, 100, 0.99)),
      speedrun(),
      llama_preset("llama-135m", "gpt2", {30, 9, 576, context, 0.0}, 3, 1536, pretraining(6e-4),
                   R"({"rope_theta": 100000})"),
      llama_preset("llama-1b", "gpt2", {16, 32, 2048, context, 0.0}, 8, 8192, pretraining(2e-4),
                   R"({"rope_theta": 500000})"),
  };
}
// [endregion]

Preset llama_fine_tuning() {
  Preset preset{"fine-tuning", "gpt2", 0, {}, cosine_schedule(100, 4, 1e-4, 10, 0.999)};
  preset.training.weight_decay = 0.01;
  preset.sizes.context = 128;
  preset.sizes.dropout = 0.0;
  preset.sizes.kv_heads = preset.sizes.inner = 0;  // so that their flags are refused
  return preset;
}

[[noreturn]] void refuse_setting(const JsonField& setting, const std::string& supported) {
  throw InputError(setting.origin(), " is ", excerpt(dumped(setting.value())),
                   ", but this program has only ", supported);
}

// Returns its model_type.
std::string check_family(const JsonField& json) {
  const JsonField type = json["model_type"];
  if (!type) {
    throw InputError(json.origin(), " does not describe a Llama: it has no \"model_type\". If ",
                     "another stage trained this model, give it to that stage");
  }
  if (std::set<std::string>{"llama", "qwen2", "qwen3"}.count(type.text()) == 0) {
    refuse_setting(type, concat("\"llama\", \"qwen2\" and \"qwen3\"",
                                type.text() == "gpt2" ? ": give the model to stage 05" : ""));
  }
  return type.text();
}

void refuse_what_we_lack(const JsonField& json, const std::string& family) {
  const JsonField activation = json["hidden_act"];
  if (activation && activation.text() != "silu" && activation.text() != "swish") {
    refuse_setting(activation, "\"silu\"");
  }
  if (!json["is_causal"].flag(true)) refuse_setting(json["is_causal"], "causal attention");
  if (json["quantization_config"]) {
    refuse_setting(json["quantization_config"], "stored weights in floating point");
  }
  if (!json["pruned_heads"].members().empty()) refuse_setting(json["pruned_heads"], "all heads");
  if (json["rope_interleaved"].flag()) {
    refuse_setting(json["rope_interleaved"], "RoPE on the two halves of a head");
  }

  // Qwen's files name a sliding window that they do not use.
  const char* whole = "attention to the whole text";
  if (json["use_sliding_window"].flag()) refuse_setting(json["use_sliding_window"], whole);
  if (family == "llama" && json["sliding_window"]) refuse_setting(json["sliding_window"], whole);
  for (const JsonField& type : json["layer_types"].items()) {
    if (type.text() != "full_attention") refuse_setting(type, whole);
  }
}

// Newer files have all of RoPE's settings in rope_parameters. Older ones have rope_theta, and the
// rest in rope_scaling, which wins where a file has both.
RopeFrequencies read_rope(const JsonField& json) {
  const bool older = !json["rope_scaling"].members().empty();
  const JsonField settings = json[older ? "rope_scaling" : "rope_parameters"];
  const auto either = [&](const char* key) { return settings[key] ? settings[key] : json[key]; };
  for (const auto& [key, value] : settings.members()) {
    if (value.value().is_object()) refuse_setting(value, "one RoPE for all layers");
  }
  if (const JsonField share = either("partial_rotary_factor"); share && share.number(0, 1) != 1) {
    refuse_setting(share, "RoPE on whole heads");
  }

  RopeFrequencies rope;
  if (const JsonField theta = either("rope_theta")) rope.theta = theta.number(1, 1e15);
  const JsonField type = settings["rope_type"] ? settings["rope_type"] : settings["type"];
  if (!type || type.text() == "default") return rope;
  if (type.text() != "llama3") refuse_setting(type, "RoPE of the types \"default\" and \"llama3\"");

  const char* key = "original_max_position_embeddings";
  const JsonField short_context = json[key] ? json[key] : settings[key];
  rope.short_context =
      (short_context ? short_context : json["max_position_embeddings"]).integer(1, INT32_MAX);
  rope.factor = settings["factor"].number(1, 1e6);
  rope.few_turns = settings["low_freq_factor"].number(0, 1e6);
  rope.many_turns = settings["high_freq_factor"].number(0, 1e6);
  if (rope.many_turns <= rope.few_turns) {
    settings["high_freq_factor"].refuse("greater than low_freq_factor");
  }
  return rope;
}

// A key that is absent has the value that transformers gives it. The main sizes must be there.
LlamaConfig read_llama(const JsonField& json) {
  const std::string family = check_family(json);
  refuse_what_we_lack(json, family);
  const auto size = [&](const char* key) { return json[key].integer(1, INT32_MAX); };
  const auto size_or = [&](const char* key, int64_t absent) {
    return json[key] ? size(key) : absent;
  };
  const auto share_or = [&](const char* key, float absent) {
    return json[key] ? static_cast<float>(json[key].number(0, 1)) : absent;
  };

  LlamaConfig config;
  config.vocabulary = size("vocab_size");
  config.positions = size_or("max_position_embeddings", family == "llama" ? 2048 : 32768);
  config.layers = size("num_hidden_layers");
  config.heads = size("num_attention_heads");
  config.kv_heads = size_or("num_key_value_heads", config.heads);
  config.width = size("hidden_size");
  config.head_size = size_or("head_dim", family == "qwen3" ? 128 : config.width / config.heads);
  config.inner = size("intermediate_size");
  config.epsilon = share_or("rms_norm_eps", 1e-6f);
  config.rope = read_rope(json);
  config.tied = json["tie_word_embeddings"].flag();
  config.qk_norm = family == "qwen3";
  config.projection_bias = family != "qwen2" && json["attention_bias"].flag();
  config.qkv_bias = family == "qwen2" || config.projection_bias;
  config.mlp_bias = family == "llama" && json["mlp_bias"].flag();
  config.dropout = share_or("residual_dropout", 0);  // these two keys are our own
  config.zero_start = json["zero_start"].flag();
  return config;
}

// RoPE is written the older way, which every version of transformers and of llama.cpp reads.
JsonField own_llama_config(const JsonField& stored, std::optional<double> dropout) {
  LlamaConfig config = read_llama(stored);
  if (dropout) config.dropout = *dropout;
  try {
    check_config(config);
  } catch (const InputError& error) {
    throw InputError(stored.origin(), ": ", error.what());
  }

  const std::string family = stored["model_type"].text();
  const char* name = family == "llama" ? "Llama" : family == "qwen2" ? "Qwen2" : "Qwen3";
  Json json = {{"model_type", family},
               {"architectures", Json::array({concat(name, "ForCausalLM")})},
               {"vocab_size", config.vocabulary},
               {"max_position_embeddings", config.positions},
               {"num_hidden_layers", config.layers},
               {"num_attention_heads", config.heads},
               {"num_key_value_heads", config.kv_heads},
               {"head_dim", config.head_size},
               {"hidden_size", config.width},
               {"intermediate_size", config.inner},
               {"hidden_act", "silu"},
               {"rms_norm_eps", as_written(config.epsilon)},
               {"rope_theta", config.rope.theta},
               {"tie_word_embeddings", config.tied},
               {"attention_dropout", 0.0},
               {"residual_dropout", as_written(config.dropout)}};
  if (family != "qwen2") json["attention_bias"] = config.projection_bias;
  if (family == "llama") json["mlp_bias"] = config.mlp_bias;
  if (config.zero_start) json["zero_start"] = true;
  if (const RopeFrequencies& rope = config.rope; rope.factor != 1) {
    json["rope_scaling"] = {
        {"rope_type", "llama3"},
        {"factor", rope.factor},
        {"low_freq_factor", rope.few_turns},
        {"high_freq_factor", rope.many_turns},
        {"original_max_position_embeddings", static_cast<int64_t>(rope.short_context)}};
  }
  return {json, "the config"};
}

JsonField new_llama_config(const ModelSizes& sizes, int64_t vocabulary) {
  expect_heads_divide(sizes.width, sizes.heads);
  const int64_t kv_heads = sizes.kv_heads.value_or(0), inner = sizes.inner.value_or(0);
  Json json = {{"model_type", "llama"},
               {"vocab_size", vocabulary},
               {"max_position_embeddings", sizes.context},
               {"num_hidden_layers", sizes.layers},
               {"num_attention_heads", sizes.heads},
               {"num_key_value_heads", kv_heads > 0 ? kv_heads : sizes.heads},
               {"head_dim", sizes.width / sizes.heads},
               {"hidden_size", sizes.width},
               {"intermediate_size", inner > 0 ? inner : usual_inner_width(sizes.width)},
               {"rms_norm_eps", 1e-5},
               {"tie_word_embeddings", true}};
  json.update(Json::parse(sizes.more_keys));
  return own_llama_config({json, "the new model"}, sizes.dropout);
}

// Some files hold a tied head a second time, and old ones RoPE's frequencies. A model that was
// saved without its head has no "model." in its names.
std::string llama_parameter_name(const JsonField& config, const std::string& stored) {
  if (stored == "lm_head.weight") {
    return config["tie_word_embeddings"].flag() ? "model.embed_tokens.weight" : stored;
  }
  if (ends_with(stored, "rotary_emb.inv_freq")) return "";
  return starts_with(stored, "model.") ? stored : "model." + stored;
}

Role llama_role(const Parameter& parameter) {
  if (parameter.name == "model.embed_tokens.weight") return {Role::Kind::embedding};
  const bool in_a_block = contains(parameter.name, "model.layers.");
  return {in_a_block && parameter.shape.rank == 2 ? Role::Kind::matrix : Role::Kind::other};
}

}  // namespace

Architecture llama_architecture() {
  Architecture llama{};
  llama.stage = "06";
  llama.presets = llama_presets();
  llama.fine_tuning = llama_fine_tuning();
  llama.downloads = {"smollm2"};
  llama.recomputes = true;
  llama.probe_keys = R"({"model_type": "qwen3", "num_key_value_heads": 1, "attention_bias": true,
      "rope_scaling": {"rope_type": "llama3", "factor": 8, "low_freq_factor": 1,
                       "high_freq_factor": 4, "original_max_position_embeddings": 128}})";
  llama.stock_probe = {
      {0.3372888f, 0.2181734f, 0.09935915f, -0.474682f, -0.3290424f, 0.09644194f},
      {-0.5526393f, 0.3770976f, -0.510878f, 0.2170231f, 0.127511f, -0.4495496f},
      {9.840442e-07f, 8.45642e-07f, 5.963793e-07f, 1.022153e-05f, 8.1571e-06f, 2.725205e-07f}};
  llama.new_config = new_llama_config;
  llama.own_config = own_llama_config;
  llama.make_model = [](Context& context, const JsonField& config, const std::string& recompute) {
    LlamaConfig sizes = read_llama(config);
    if (config["lora_rank"]) sizes.lora_rank = config["lora_rank"].integer(1, INT32_MAX);
    return std::unique_ptr<Model>(make_llama(context, sizes, recompute_named(recompute)));
  };
  llama.load_int8 = [](Context& context, const JsonField& config, const ReadParameter& read) {
    return load_int8_llama(context, read_llama(config), read);
  };
  llama.int8_loss = int8_classifier_loss;
  llama.parameter_name = llama_parameter_name;
  llama.role = llama_role;
  llama.frozen = [](Model& model) -> Parameters& { return static_cast<Llama&>(model).frozen; };
  return llama;
}

}  // namespace pop
