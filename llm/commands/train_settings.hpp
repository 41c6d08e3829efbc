// What a training run is to do: a preset, changed by flags, and saved with every checkpoint.
#pragma once

#include <map>

#include "llm/commands/commands.hpp"

namespace pop {

struct TrainSettings : Preset {
  std::string data = "story";
  DataOptions reading;
  int64_t micro_batch = 0;
  int64_t eval_every = 0;  // 0 is ten times in a run
  int64_t save_every = 0;  // 0 is every five minutes
  std::string recompute = "none";
  std::optional<int64_t> lora;  // the rank; empty if all weights learn
  bool allow_special = false, shard_optimizer = false;

  Json to_json() const;
  Json what_is_learned() const;  // those of them that decide the weights
  static TrainSettings from(const JsonField& json);
};

// How the data was read, among a run's settings and among its model's notes.
void save_reading(Json& json, const DataOptions& reading);
DataOptions saved_reading(const JsonField& json);

// The flags of `train`. Those that were not given stay empty.
struct TrainFlags {
  std::string preset, data, tokenizer, optimizer, recompute;
  DataOptions reading;
  std::map<std::string, std::optional<int64_t>> whole;  // by their keys in the saved settings
  std::map<std::string, std::optional<double>> real;

  std::string out, model, resume;
  std::optional<int64_t> stop_after, memory_limit;
  bool overwrite = false, plan = false, profile = false, shard_optimizer = false;

  void add_to(Flags& flags, const Toolkit& kit);

  TrainSettings for_new_run(const Architecture& architecture, bool merges_given) const;
  TrainSettings for_fine_tuning(const Architecture& architecture) const;

  // The saved settings. A flag may repeat one. It may change only --steps, or one that has no part
  // in what is learned.
  TrainSettings for_resuming(const TrainSettings& saved) const;

 private:
  TrainSettings applied_to(TrainSettings settings) const;
};

// The seed, the kernels and the precision are saved too. A resumed run takes them back, as far as
// the device allows and no flag says otherwise.
void add_context_settings(Json& settings, const Context& context);
Settings resumed_settings(Run& run, const JsonField& saved);

}  // namespace pop
