// What the commands need to know of a kind of model. Each has one file in this folder. A model is
// described by its config, the contents of its config.json.
#pragma once

#include <optional>

#include "03_training_loop/model.hpp"
#include "03_training_loop/trainer/config.hpp"
#include "06_llama/muon/muon.hpp"
#include "common/support/json.hpp"

namespace pop {

struct ModelSizes {
  int64_t layers = 1;
  int64_t heads = 0;  // 0 in an architecture without attention, which then refuses --heads
  int64_t width = 128;
  int64_t context = 64;                // the length of the sequences that it trains on
  std::optional<double> dropout = {};  // empty in one without it, which then refuses --dropout
  int64_t embedding_width = 0;         // 0 means `width`

  // These two are empty in an architecture that has no choice, which then refuses their flags.
  std::optional<int64_t> kv_heads = {};  // 0 means `heads`
  std::optional<int64_t> inner = {};     // of the MLP; 0 leaves it to the architecture
  std::string more_keys = "{}";          // of config.json, that a preset sets and no flag does
};

struct Preset {
  std::string name;
  std::string tokenizer;   // as --tokenizer spells it
  int64_t vocab_size = 0;  // the most tokens that it may have; 0 leaves that to the tokenizer
  ModelSizes sizes;
  TrainingConfig training;
  bool by_sentence = false;  // trains on the story's sentences or a file's lines, not windows
  MuonConfig muon = {};
};

// Warm up, then fall along a cosine to a tenth of the learning rate.
inline TrainingConfig cosine_schedule(int64_t steps, int64_t batch, double lr, int64_t warmup_steps,
                                      double beta2) {
  TrainingConfig result;
  result.steps = steps;
  result.batch = batch;
  result.lr = lr;
  result.warmup_steps = warmup_steps;
  result.final_lr_share = 0.1;
  result.beta2 = beta2;
  return result;
}

using Probe = std::vector<std::vector<float>>;  // see checkpoint/probe.hpp

struct Architecture {
  std::string stage;                   // "03", as ./course run takes it
  std::vector<Preset> presets;         // the first is the default
  Preset fine_tuning;                  // the defaults of `train --model`
  std::vector<std::string> downloads;  // the models that ./course get can fetch
  bool recomputes = false;             // whether it takes --recompute
  Probe stock_probe;                   // what the model gives as long as nobody has edited it
  std::string probe_keys = "{}";  // the probe's `more_keys`, which bring in every optional part

  // The config of a new model; and the keys that we write for a stored one, with another dropout
  // if that is given. Both throw InputError for sizes or settings that cannot work.
  JsonField (*new_config)(const ModelSizes& sizes, int64_t vocabulary);
  JsonField (*own_config)(const JsonField& stored, std::optional<double> dropout);

  // Holds the tuned code to the plain, so the model belongs to this context.
  std::unique_ptr<Model> (*make_model)(Context& context, const JsonField& config,
                                       const std::string& recompute);

  // The parameter that a stored tensor belongs to; empty to skip it. Null keeps all names.
  std::string (*parameter_name)(const JsonField& config, const std::string& stored) = nullptr;

  RoleOf* role = nullptr;  // which parameters are Muon's, and which are embeddings

  // Null if it does not take --lora. Else make_model() takes "lora_rank" in the config, and this
  // gives the weights that such a model leaves out of its `parameters`.
  Parameters& (*frozen)(Model& model) = nullptr;

  // Null if it does not take --quantize. Else the first makes the model with 8-bit weights, from a
  // function that reads a parameter by its name, and the second scores such a model's head.
  std::unique_ptr<Model> (*load_int8)(Context& context, const JsonField& config,
                                      const std::function<void(Tensor, const std::string&)>& read) =
      nullptr;
  ClassifierLoss* int8_loss = nullptr;

  const Preset& preset(const std::string& name) const {
    for (const Preset& each : presets) {
      if (each.name == name) return each;
    }
    throw InputError("there is no preset named ", name);
  }
  std::vector<std::string> preset_names() const {
    std::vector<std::string> names;
    for (const Preset& each : presets) names.push_back(each.name);
    return names;
  }
};

Architecture lstm_architecture();
Architecture gpt2_architecture();
Architecture llama_architecture();

}  // namespace pop
