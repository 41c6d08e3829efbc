// GPT-2: its presets, and its config.json and tensor names as the transformers library has them.
#include <nlohmann/json.hpp>
#include <set>

#include "05_gpt_mini/fast/fused_gpt.hpp"
#include "common/support/text.hpp"
#include "llm/models/architecture.hpp"

namespace pop {
namespace {

// GPT-3's training config (Brown and others, 2020, table 2.1 and appendix B): a warm-up of 375
// million tokens, and a cosine over the first 260 of 300 billion. Its batch also grows at the
// start, and every other layer's attention is sparse; here the batch is constant and attention
// dense.
Preset gpt3_preset(const char* name, int64_t layers, int64_t heads, int64_t width, int64_t batch,
                   double lr) {
  constexpr int64_t context = 2048, billion = 1'000'000'000;
  const int64_t per_step = batch * context;
  TrainingConfig its =
      cosine_schedule(300 * billion / per_step, batch, lr, 375'000'000 / per_step, 0.95);
  its.schedule_steps = 260 * billion / per_step;
  return {name, "gpt2", 0, {layers, heads, width, context, 0.0}, its};
}

// GPT-2's paper gives the sizes, the context and a batch of 512, but neither the learning rate nor
// the length of training. So these take GPT-3's training config for a model of their size, on 10
// billion tokens.
Preset gpt2_preset(const char* name, int64_t layers, int64_t heads, int64_t width, double lr) {
  constexpr int64_t context = 1024, batch = 512, per_step = batch * context;
  const TrainingConfig its =
      cosine_schedule(10'000'000'000 / per_step, batch, lr, 375'000'000 / per_step, 0.95);
  return {name, "gpt2", 0, {layers, heads, width, context, 0.0}, its};
}

// [region presets]
std::vector<Preset> presets() {
  TrainingConfig mini = cosine_schedule(1500, 64, 1e-3, 100, 0.99);
  mini.schedule_steps = 5000;  // it stops early, before it has learned Tiny Shakespeare by heart

  return {
      // The sizes are {layers, heads, width, context, dropout}.
      {"story", "word", 0, {2, 4, 64, 96, 0.0}, cosine_schedule(1600, 8, 4e-3, 40, 0.95)},
      {"nano", "char", 0, {4, 4, 128, 64, 0.0}, cosine_schedule(2000, 12, 1e-3, 100, 0.99)},
      {"mini", "char", 0, {6, 6, 384, 256, 0.2}, mini},
      gpt2_preset("gpt2", 12, 12, 768, 6e-4),
      gpt2_preset("gpt2-medium", 24, 16, 1024, 3e-4),
      gpt2_preset("gpt2-large", 36, 20, 1280, 2.5e-4),
      gpt2_preset("gpt2-xl", 48, 25, 1600, 2e-4),
      gpt3_preset("gpt3-small", 12, 12, 768, 256, 6e-4),
      gpt3_preset("gpt3-medium", 24, 16, 1024, 256, 3e-4),
      gpt3_preset("gpt3-large", 24, 16, 1536, 256, 2.5e-4),
      gpt3_preset("gpt3-xl", 24, 16, 2048, 512, 2e-4),  // the paper's 24 heads do not fit
      gpt3_preset("gpt3-2.7b", 32, 32, 2560, 512, 1.6e-4),
  };
}
// [endregion]

// Small steps on short texts. GPT-2 124M then takes about 3 GB, and a few seconds a step on a CPU.
Preset fine_tuning() {
  Preset preset{"fine-tuning", "gpt2", 0, {}, cosine_schedule(100, 4, 1e-4, 10, 0.999)};
  preset.training.weight_decay = 0.01;
  preset.sizes.context = 128;
  preset.sizes.dropout = 0.0;
  return preset;
}

[[noreturn]] void refuse(const JsonField& setting, const std::string& supported) {
  throw InputError(setting.origin(), " is ", excerpt(dumped(setting.value())),
                   ", but this program has only GPT-2's ", supported);
}

void refuse_other_maths(const JsonField& json) {
  const JsonField type = json["model_type"], activation = json["activation_function"];
  if (!type && !json["n_embd"]) {
    throw InputError(json.origin(), " does not describe a GPT-2: it has no \"model_type\". If ",
                     "another stage trained this model, give it to that stage");
  }
  if (type && type.text() != "gpt2") {
    refuse(type, "architecture, \"gpt2\". Stage 03 runs an LSTM, and stage 06 a Llama or a Qwen");
  }
  const std::set<std::string> with_tanh = {"gelu_new", "gelu_fast", "gelu_accurate",
                                           "gelu_pytorch_tanh", "gelu_python_tanh"};
  if (activation && with_tanh.count(activation.text()) == 0) refuse(activation, "\"gelu_new\"");
  const JsonField epsilon = json["layer_norm_epsilon"];
  if (epsilon && static_cast<float>(epsilon.number(0, 1)) != 1e-5f) refuse(epsilon, "1e-5");

  const std::pair<const char*, bool> switches[] = {{"scale_attn_weights", true},
                                                   {"scale_attn_by_inverse_layer_idx", false},
                                                   {"add_cross_attention", false},
                                                   {"is_causal", true},
                                                   {"tie_word_embeddings", true}};
  for (const auto& [key, ours] : switches) {
    if (json[key].flag(ours) != ours) refuse(json[key], ours ? "true" : "false");
  }
  if (!json["pruned_heads"].members().empty()) refuse(json["pruned_heads"], "full set of heads");
  if (json["quantization_config"]) refuse(json["quantization_config"], "weights in floating point");
}

// A key that is absent has the value that transformers gives it: that of the smallest GPT-2.
GptConfig read_config(const JsonField& json) {
  refuse_other_maths(json);
  const auto size = [&](const char* key, int64_t absent, int64_t most) {
    return json[key] ? json[key].integer(1, most) : absent;
  };
  // Four sizes also go by the name that other models use, and where both are given that one wins.
  const auto either = [&](const char* key, const char* alias) { return json[alias] ? alias : key; };
  const auto rate = [&](const char* key) {
    return json[key] ? static_cast<float>(json[key].number(0, 1)) : 0.1f;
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

JsonField write_config(GptConfig config, std::optional<float> dropout) {
  if (dropout) config.dropout = {*dropout, *dropout, *dropout};
  check_config(config);
  const Json json = {{"model_type", "gpt2"},
                     {"architectures", Json::array({"GPT2LMHeadModel"})},
                     {"vocab_size", config.vocabulary},
                     {"n_positions", config.positions},
                     {"n_ctx", config.positions},  // its older name, which llama.cpp reads
                     {"n_layer", config.layers},
                     {"n_head", config.heads},
                     {"n_embd", config.width},
                     {"n_inner", config.inner},
                     {"activation_function", "gelu_new"},
                     {"layer_norm_epsilon", 1e-5},
                     {"embd_pdrop", as_written(config.dropout.embedding)},
                     {"attn_pdrop", as_written(config.dropout.attention)},
                     {"resid_pdrop", as_written(config.dropout.residual)},
                     {"tie_word_embeddings", true}};
  return {json, "the config"};
}

// The head is the token embedding again, and the two "biases" of attention are its causal mask.
std::string parameter_name(const JsonField&, const std::string& stored) {
  if (stored == "lm_head.weight") return "wte.weight";
  if (ends_with(stored, ".attn.bias") || ends_with(stored, ".attn.masked_bias")) return "";
  const std::string prefix = "transformer.";
  return starts_with(stored, prefix) ? stored.substr(prefix.size()) : stored;
}

// c_attn holds the matrices of the queries, the keys and the values side by side.
Role gpt2_role(const Parameter& parameter) {
  const std::string& name = parameter.name;
  if (name == "wte.weight" || name == "wpe.weight") return {Role::Kind::embedding};
  if (!starts_with(name, "h.") || parameter.shape.rank != 2) return {};
  return {Role::Kind::matrix, /*outputs_axis=*/1,
          /*parts=*/ends_with(name, ".c_attn.weight") ? 3 : 1};
}

}  // namespace

Architecture gpt2_architecture() {
  Architecture gpt2{};
  gpt2.stage = "05";
  gpt2.presets = presets();
  gpt2.fine_tuning = fine_tuning();
  gpt2.downloads = {"gpt2", "distilgpt2", "gpt2-medium", "gpt2-large", "gpt2-xl"};
  gpt2.recomputes = true;
  gpt2.stock_probe = {
      {-0.7823391f, 0.2854316f, -0.002677128f, 0.8620452f, 0.1750222f, -0.8640561f},
      {-0.8571323f, 0.5924338f, 0.3167207f, 0.60163f, 0.1812201f, -0.7276213f},
      {-1.719978e-05f, 1.974226e-05f, -2.836681e-06f, 2.100037e-05f, 1.121503e-06f, -1.60042e-05f}};
  gpt2.new_config = [](const ModelSizes& n, int64_t vocabulary) {
    return write_config({vocabulary, n.context, n.layers, n.heads, n.width, 4 * n.width},
                        n.dropout);
  };
  gpt2.own_config = [](const JsonField& stored, std::optional<double> dropout) {
    return write_config(read_config(stored), dropout);
  };
  gpt2.make_model = [](Context& context, const JsonField& config, const std::string& recompute) {
    return std::unique_ptr<Model>(
        make_gpt(context, read_config(config), recompute_named(recompute)));
  };
  gpt2.parameter_name = parameter_name;
  gpt2.role = gpt2_role;
  return gpt2;
}

}  // namespace pop
