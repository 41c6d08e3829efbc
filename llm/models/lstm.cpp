// The LSTM language model: its presets and its config.json.
#include <nlohmann/json.hpp>

#include "01_embedding/tokenizer.hpp"
#include "03_training_loop/lstm_model.hpp"
#include "03_training_loop/versions.hpp"
#include "common/support/text.hpp"
#include "llm/models/architecture.hpp"

namespace pop {
namespace {

ModelSizes one_layer(int64_t width, int64_t context) {
  ModelSizes sizes;
  sizes.embedding_width = 64;
  sizes.width = width;
  sizes.context = context;
  return sizes;
}

// Whole stories, in under a minute on a laptop.
Preset story() {
  Preset preset = {"story", "word", 10'000, one_layer(128, 64), {}};
  preset.training.steps = 1000;
  preset.training.batch = 16;
  preset.training.lr = 0.01;
  preset.training.warmup_steps = 20;
  preset.training.final_lr_share = 0.1;
  return preset;
}

// For a megabyte of real text, character by character.
Preset characters() {
  Preset preset = {"lstm", "char", 0, one_layer(512, 128), {}};
  preset.training.steps = 2000;
  preset.training.batch = 64;
  preset.training.lr = 3e-3;
  return preset;
}

Preset minimal() {
  Preset preset = {"minimal", "word", 100, one_layer(64, 24), {}};
  preset.by_sentence = true;
  preset.training.steps = 3000;
  preset.training.batch = 1;
  preset.training.optimizer = "sgd";
  preset.training.lr = 0.01;
  preset.training.clip = 0;
  return preset;
}

Preset fine_tuning() {
  Preset preset = story();
  preset.training.steps = 300;
  preset.training.lr = 1e-3;
  return preset;
}

LstmConfig read_config(const JsonField& config) {
  if (const std::string type = config["model_type"].text(); type != "lstm") {
    throw InputError(config.origin(), " describes a model of the type \"", type,
                     "\", and this stage runs only \"lstm\"; stage 05 runs \"gpt2\", and stage 06 "
                     "a Llama or a Qwen");
  }
  return {config["vocab_size"].integer(1, largest_vocabulary),
          config["embedding_width"].integer(1, largest_width),
          config["width"].integer(1, largest_width), config["layers"].integer(1, most_layers)};
}

JsonField write_config(const LstmConfig& config) {
  const Json json = {{"model_type", "lstm"},
                     {"vocab_size", config.vocabulary},
                     {"embedding_width", config.embedding_width},
                     {"width", config.width},
                     {"layers", config.layers}};
  return {json, "the config"};
}

std::unique_ptr<Model> make_model(Context& context, const JsonField& json, const std::string&) {
  const LstmConfig config = read_config(json);
  fast::hold_lstm_to_plain(context, config.layers);
  return std::make_unique<LstmModel>(config);
}

// A layer's two matrices each hold the four gates side by side.
Role lstm_role(const Parameter& parameter) {
  if (parameter.name == "embedding") return {Role::Kind::embedding};
  if (!starts_with(parameter.name, "lstm.") || parameter.shape.rank != 2) return {};
  const bool of_gates = ends_with(parameter.name, ".input") || ends_with(parameter.name, ".hidden");
  return {Role::Kind::matrix, /*outputs_axis=*/1, /*parts=*/of_gates ? 4 : 1};
}

}  // namespace

Architecture lstm_architecture() {
  Architecture lstm{};
  lstm.stage = "03";
  lstm.presets = {story(), minimal(), characters()};
  lstm.fine_tuning = fine_tuning();
  lstm.stock_probe = {
      {-0.5015625f, 0.1540967f, -0.4039447f, -0.02381163f, -0.2445103f, -0.2042078f},
      {-0.4289909f, -0.1638992f, -0.3841917f, 0.2569402f, -0.3627368f, 0.1113893f},
      {-0.002421072f, 0.0006197773f, -0.002695786f, -0.0002117933f, -0.002500594f, -0.0005932939f}};
  lstm.new_config = [](const ModelSizes& n, int64_t vocabulary) {
    const int64_t embedding_width = n.embedding_width > 0 ? n.embedding_width : n.width;
    return write_config({vocabulary, embedding_width, n.width, n.layers});
  };
  lstm.own_config = [](const JsonField& stored, std::optional<double>) {
    return write_config(read_config(stored));
  };
  lstm.make_model = make_model;
  lstm.role = lstm_role;
  return lstm;
}

}  // namespace pop
