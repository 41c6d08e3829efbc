#include "llm/commands/train_settings.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace pop {
namespace {

enum class Kind {
  model,     // fixed once there are weights
  training,  // fixed once a run has begun
  free
};

struct Number {
  const char* key;
  Kind kind;
  int64_t* whole;  // one of these two points to it
  double* real;
  double low, high;
  const char* help;
  bool required = true;  // if not, saved settings that lack it mean its default
};

// In place of a preset's name. Such a run has its sizes from the model's config.
constexpr char fine_tuned[] = "tuned";

constexpr size_t everyday = 11;  // --help shows the numbers after these among the advanced flags

// One table serves the flags, the saved settings and the limits of both. An architecture's missing
// settings, such as an LSTM's heads, have no pointer.
std::vector<Number> numbers_of(TrainSettings& s) {
  const auto whole = [](const char* key, Kind kind, int64_t* target, double low, double high,
                        const char* help) {
    return Number{key, kind, target, nullptr, low, high, help};
  };
  const auto real = [](const char* key, double* target, double low, double high, const char* help) {
    return Number{key, Kind::training, nullptr, target, low, high, help};
  };
  const auto optional = [](Number number) {
    number.required = false;
    return number;
  };
  TrainingConfig& r = s.training;
  ModelSizes& a = s.sizes;
  return {
      whole("steps", Kind::free, &r.steps, 1, 1e9, "Optimiser steps"),
      whole("batch", Kind::training, &r.batch, 1, 1 << 20,
            "Sequences in each step, over all ranks"),
      real("lr", &r.lr, 0, 1e38, "The learning rate, at its peak"),
      real("clip", &r.clip, 0, 1e38, "The longest gradient allowed; 0 allows any"),
      whole("layers", Kind::model, &a.layers, 1, most_layers, "Layers"),
      whole("heads", Kind::model, a.heads > 0 ? &a.heads : nullptr, 1, 4096, "Attention heads"),
      whole("width", Kind::model, &a.width, 1, largest_width, "Numbers for each token in a layer"),
      whole("context", Kind::training, &a.context, 1, longest_context, "Tokens in a sequence"),
      real("dropout", a.dropout ? &*a.dropout : nullptr, 0, 0.99, "The share of values dropped"),
      whole("vocab_size", Kind::model, &s.vocab_size, 0, largest_vocabulary,
            "The most tokens in a new vocabulary; 0 keeps all"),
      whole("lora", Kind::training, s.lora ? &*s.lora : nullptr, 1, 1024,
            "Freeze --model's weights, and learn a LoRA adapter of this rank, such as 8"),

      whole("embedding_width", Kind::model, a.embedding_width > 0 ? &a.embedding_width : nullptr, 1,
            largest_width, "Numbers for each token in the embedding"),
      whole("kv_heads", Kind::model, a.kv_heads ? &*a.kv_heads : nullptr, 0, 4096,
            "Key-value heads, which groups of heads share; 0 gives each head its own"),
      whole("inner_width", Kind::model, a.inner ? &*a.inner : nullptr, 0, 2 * largest_width,
            "Numbers for each token inside the MLP; 0 is about 8/3 of --width"),
      whole("warmup_steps", Kind::training, &r.warmup_steps, 0, 1e9,
            "Steps until the learning rate peaks"),
      whole("schedule_steps", Kind::training, &r.schedule_steps, 0, 1e9,
            "The step at which the learning rate stops falling; 0 is the last"),
      real("final_lr_share", &r.final_lr_share, 0, 1,
           "The last learning rate over the peak; 1 is constant"),
      optional(
          real("cooldown_share", &r.cooldown_share, 0, 1,
               "Hold the peak, then fall in a line over this share of the steps; 0 is a cosine")),
      real("weight_decay", &r.weight_decay, 0, 1e3, "AdamW's and Muon's pull towards zero"),
      real("beta1", &r.beta1, 0, 0.999999, "AdamW's memory of the gradient"),
      real("beta2", &r.beta2, 0, 0.999999, "AdamW's memory of the gradient's square"),
      real("epsilon", &r.epsilon, 1e-15, 1, "AdamW's guard against dividing by zero"),
      optional(real("muon_lr", &s.muon.lr, 0, 1e38,
                    "Muon's peak learning rate for the matrices; 0 is five times --lr")),
      optional(real("embedding_lr", &s.muon.embedding_lr, 0, 1e38,
                    "With Muon, the embeddings' peak learning rate; 0 is --lr")),
      optional(
          real("muon_momentum", &s.muon.momentum, 0, 0.999999, "Muon's memory of the gradient")),
      whole("micro_batch", Kind::free, &s.micro_batch, 0, 1 << 20,
            "The most sequences in one pass; 0 takes as many as fit"),
      whole("eval_every", Kind::free, &s.eval_every, 0, 1e9,
            "Steps between validations; 0 is ten times in a run"),
      whole("save_every", Kind::free, &s.save_every, 0, 1e9,
            "Steps between checkpoints; 0 is every five minutes")};
}

std::string flag_for(std::string key) {
  std::replace(key.begin(), key.end(), '_', '-');
  return "--" + key;
}

[[noreturn]] void refuse_change(const std::string& flag, const std::string& was) {
  throw InputError(flag, " is ", was, " in the run that --resume goes on with: leave the flag ",
                   "out, or start a new run from its weights with --model");
}

TrainSettings from_preset(const Preset& preset) {
  TrainSettings settings;
  static_cast<Preset&>(settings) = preset;
  return settings;
}

template <class Value>
std::optional<Value> given(const std::map<std::string, std::optional<Value>>& flags,
                           const char* key) {
  return flags.count(key) ? flags.at(key) : std::nullopt;
}

}  // namespace

void save_reading(Json& json, const DataOptions& reading) {
  json.update({{"reading", reading.version}, {"key", reading.key}, {"format", reading.format}});
}

DataOptions saved_reading(const JsonField& json) {
  if (!json["reading"]) return {"", "", 1};
  return {json["key"].text(), json["format"].text(),
          static_cast<int>(json["reading"].integer(1, DataOptions().version))};
}

Json TrainSettings::to_json() const {
  Json json = {{"preset", name},
               {"data", data},
               {"tokenizer", tokenizer},
               {"optimizer", training.optimizer},
               {"by_sentence", by_sentence},
               {"recompute", recompute},
               {"allow_special", allow_special},
               {"shard_optimizer", shard_optimizer}};
  save_reading(json, reading);
  TrainSettings copy = *this;
  for (const Number& number : numbers_of(copy)) {
    if (number.whole) json[number.key] = *number.whole;
    if (number.real) json[number.key] = *number.real;
  }
  return json;
}

Json TrainSettings::what_is_learned() const {
  TrainSettings copy = *this;
  if (training.schedule_steps == 0) copy.training.schedule_steps = training.steps;
  const Json all = copy.to_json();
  Json json = {{"optimizer", training.optimizer}, {"by_sentence", by_sentence}};
  for (const Number& n : numbers_of(copy)) {
    if (n.kind == Kind::training && all.contains(n.key)) json[n.key] = all[n.key];
  }
  return json;
}

TrainSettings TrainSettings::from(const JsonField& json) {
  TrainSettings s;
  s.name = json["preset"].text();
  s.data = json["data"].text();
  s.reading = saved_reading(json);
  s.tokenizer = json["tokenizer"].text();
  s.training.optimizer = json["optimizer"].text();
  s.by_sentence = json["by_sentence"].flag();
  if (json["recompute"]) s.recompute = json["recompute"].text();
  s.allow_special = json["allow_special"].flag();
  s.shard_optimizer = json["shard_optimizer"].flag();
  if (json["heads"]) s.sizes.heads = 1;  // so that the table has it
  if (json["embedding_width"]) s.sizes.embedding_width = 1;
  if (json["kv_heads"]) s.sizes.kv_heads = 0;
  if (json["inner_width"]) s.sizes.inner = 0;
  if (json["dropout"]) s.sizes.dropout = 0;
  if (json["lora"]) s.lora = 0;
  for (const Number& n : numbers_of(s)) {
    if (!n.required && !json[n.key]) continue;
    if (n.whole) *n.whole = json[n.key].integer(n.low, n.high);
    if (n.real) *n.real = json[n.key].number(n.low, n.high);
  }
  return s;
}

void TrainFlags::add_to(Flags& flags, const Toolkit& kit) {
  std::vector<std::string> optimizer_names;
  for (const Optimizer& each : optimizers()) optimizer_names.push_back(each.name);
  optimizer_names.emplace_back("muon");
  flags
      .choose("--preset", preset,
              "Sizes and a training config, which other flags override; the first by default",
              kit.architecture.preset_names())
      .add("--data", data, "A file, a folder or a download, or - for a pipe; by default the story")
      .choose("--tokenizer", tokenizer, "What a token is", kit.data->tokenizers())
      .choose("--optimizer", optimizer, "How weights are updated", optimizer_names)
      .add("--out", out, "The folder for the checkpoint; by default a new one under runs/")
      .add("--model", model, "Fine-tune the model in this folder")
      .add("--resume", resume, "Go on with the run in this folder, with its settings")
      .add("--stop-after", stop_after, "Stop at this step, without changing the schedule", 1, 1e9)
      .add("--plan", plan, "Print the parameters, memory and operations, and do not train")
      .add("--profile", profile, "Time the last few steps operation by operation");

  TrainSettings example = from_preset(kit.architecture.presets[0]);
  if (kit.architecture.frozen) example.lora = 0;
  const std::vector<Number> numbers = numbers_of(example);
  for (size_t i = 0; i < numbers.size(); ++i) {
    const Number& n = numbers[i];
    if (i == everyday) {
      kit.data->add_flags(flags);
      if (kit.architecture.recomputes) {
        flags.choose("--recompute", recompute,
                     "Save memory by working activations out twice [none]",
                     {"none", "selective", "full"});
      }
      if (kit.launcher) {
        kit.launcher->allow_train(flags);
        flags.add("--shard-optimizer", shard_optimizer,
                  "Share the optimiser's memory out among the ranks");
      }
      reading.add_to(flags);
      flags.advanced();
    }
    if (n.whole) flags.add(flag_for(n.key), whole[n.key], n.help, n.low, n.high);
    if (n.real) flags.add(flag_for(n.key), real[n.key], n.help, n.low, n.high);
  }
  flags.add("--memory-limit", memory_limit, "The most memory to plan for, in MiB", 1, 1e9)
      .add("--overwrite", overwrite, "Replace an earlier run in --out, once this one is done");
}

TrainSettings TrainFlags::applied_to(TrainSettings s) const {
  if (!data.empty()) s.data = data;
  if (!reading.key.empty()) s.reading.key = reading.key;
  if (!reading.format.empty()) s.reading.format = reading.format;
  if (!tokenizer.empty()) s.tokenizer = tokenizer;
  if (!optimizer.empty()) s.training.optimizer = optimizer;
  if (!recompute.empty()) s.recompute = recompute;
  if (shard_optimizer) s.shard_optimizer = true;
  if (given(real, "dropout")) s.sizes.dropout = 0;
  if (given(whole, "lora")) s.lora = 0;
  for (const Number& n : numbers_of(s)) {
    if (n.whole) *n.whole = given(whole, n.key).value_or(*n.whole);
    if (n.real) *n.real = given(real, n.key).value_or(*n.real);
  }
  return s;
}

TrainSettings TrainFlags::for_new_run(const Architecture& architecture, bool merges_given) const {
  if (given(whole, "lora")) throw InputError("--lora tunes a trained model: name one with --model");
  Preset chosen = preset.empty() ? architecture.presets[0] : architecture.preset(preset);
  if (merges_given) chosen.tokenizer = "gpt2", chosen.vocab_size = 0;
  if (!tokenizer.empty() && tokenizer != chosen.tokenizer) chosen.vocab_size = 0;
  return applied_to(from_preset(chosen));
}

TrainSettings TrainFlags::for_fine_tuning(const Architecture& architecture) const {
  TrainSettings settings = from_preset(architecture.fine_tuning);
  settings.name = fine_tuned;
  if (given(whole, "lora")) settings.training.lr *= 10;  // B A starts at zero, and has far to go
  const auto refuse = [](const std::string& flag) {
    throw InputError(flag, " cannot be used with --model, which has its own sizes and tokenizer");
  };
  if (!preset.empty()) refuse("--preset");
  for (const Number& n : numbers_of(settings)) {
    if (n.kind == Kind::model && given(whole, n.key)) refuse(flag_for(n.key));
  }
  return applied_to(settings);
}

TrainSettings TrainFlags::for_resuming(const TrainSettings& saved) const {
  if (given(whole, "lora") && !saved.lora) refuse_change("--lora", "not used");
  TrainSettings settings = applied_to(saved);
  if (!preset.empty()) settings.name = preset;

  const Json before = saved.to_json(), after = settings.to_json();
  const auto expect_unchanged = [&](const char* key, bool in_config) {
    if (before.contains(key) && before[key] == after[key]) return;
    refuse_change(flag_for(key),
                  in_config || !before.contains(key) ? "its model's own" : dumped(before[key]));
  };
  for (const char* key : {"preset", "tokenizer", "optimizer", "key"}) expect_unchanged(key, false);
  if (saved.reading.version == 1) expect_unchanged("format", false);
  for (const Number& n : numbers_of(settings)) {
    if (n.kind == Kind::free || !after.contains(n.key)) continue;
    expect_unchanged(n.key, n.kind == Kind::model && saved.name == fine_tuned);
  }
  return settings;
}

void add_context_settings(Json& settings, const Context& context) {
  settings["seed"] = concat(context.seed());
  settings["device"] = context.device_name();
  settings["fast"] = context.fast();
  settings["precision"] = to_string(context.settings().precision);
}

Settings resumed_settings(Run& run, const JsonField& saved) {
  Settings settings = run.context().settings();
  const uint64_t seed = std::strtoull(saved["seed"].text().c_str(), nullptr, 10);
  if (run.given("--seed") && settings.seed != seed) refuse_change("--seed", concat(seed));
  settings.seed = seed;

  const bool was_fast = saved["fast"].flag(), precision_given = run.given("--precision");
  const bool needs_fast = precision_given && settings.precision != Precision::fp32;
  if (!run.given("--kernels") && !needs_fast) {
    settings.kernels = was_fast ? Kernels::fast : Kernels::plain;
  }
  if (!precision_given && was_fast && saved["device"].text() == run.context().device_name()) {
    const std::string precision = saved["precision"].text();
    const int architecture = run.context().architecture();
    if (precision == "fp32") settings.precision = Precision::fp32;
    if (precision == "fp16" && architecture >= 75) settings.precision = Precision::fp16;
    if (precision == "bf16" && architecture >= 80) settings.precision = Precision::bf16;
    if (precision == "fp8" && architecture >= 89) settings.precision = Precision::fp8;
  }
  if (settings.kernels == Kernels::plain) settings.precision = Precision::fp32;
  return settings;
}

}  // namespace pop
