#include "llm/checkpoint/adapter.hpp"

#include <cmath>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "common/support/text.hpp"

namespace pop {
namespace {

constexpr char base_key[] = "base_model_name_or_path";

JsonField read_adapter_config(const std::string& folder) {
  return read_json(concat(folder, '/', checkpoint_names::adapter_config));
}

// "base_model.model.lm_head.lora_A.weight" for "lm_head.weight" and 'A'.
std::string name_of_factor(const std::string& weight, char factor) {
  return concat("base_model.model.", weight.substr(0, weight.rfind('.')), ".lora_", factor,
                ".weight");
}

// Most of PEFT's other settings bring tensors of their own, and are refused for those.
void refuse_other_kinds(const JsonField& config) {
  if (const JsonField type = config["peft_type"]; !starts_with(type.text(), "LORA")) {
    type.refuse("\"LORA\"");
  }
  const auto refuse = [](const JsonField& setting) {
    throw InputError(setting.origin(), " is ", excerpt(dumped(setting.value())),
                     ", but this program has only plain LoRA. PEFT's merge_and_unload() makes a ",
                     "model that it can read");
  };
  const std::set<std::string> others = {
      "lora_bias",         "fan_in_fan_out",          "rank_pattern",    "alpha_pattern",
      "layer_replication", "alora_invocation_tokens", "modules_to_save", "target_parameters"};
  for (const auto& [key, setting] : config.members()) {
    if (setting.value().empty() || setting.value() == false) continue;
    const bool variant = starts_with(key, "use_") || ends_with(key, "_config");  // such as use_dora
    if (others.count(key) > 0 || (variant && key != "use_rslora" && key != "eva_config")) {
      refuse(setting);
    }
  }

  // Other ways to start take the first update out of the base model's weights.
  const JsonField start = config["init_lora_weights"];
  if (!start.value().is_string()) return;
  if (start.text() != "gaussian" && start.text() != "eva" && start.text() != "orthogonal") {
    refuse(start);
  }
}

}  // namespace

// A relative path is from where the adapter was trained: most often here, or a folder above it.
std::string find_base(const std::string& adapter_folder) {
  namespace fs = std::filesystem;
  const JsonField name = read_adapter_config(adapter_folder)[base_key];
  std::vector<fs::path> places = {"", data_folder()};
  for (fs::path above = fs::canonical(adapter_folder); above.has_relative_path();) {
    above = above.parent_path();
    places.push_back(above);
  }
  for (const fs::path& place : places) {
    if (path_exists(place / name.text() / checkpoint_names::config)) return place / name.text();
  }
  throw InputError(adapter_folder, " is a LoRA adapter, and its base model ", excerpt(name.text()),
                   " is not here. ",
                   is_hub_name(name.text()) ? "Fetch it with ./course get, or put" : "Put",
                   " the model's folder in ", name.origin());
}

// With lora_alpha equal to the rank, PEFT's scale is 1.
std::string adapter_config(const std::string& base_folder, int64_t rank, bool edited) {
  const std::string from_here = std::filesystem::proximate(base_folder);
  const Json config = {
      {"peft_type", edited ? "LORA-edited" : "LORA"},
      {"task_type", "CAUSAL_LM"},
      {base_key, starts_with(from_here, "..") ? base_folder : from_here},
      {"r", rank},
      {"lora_alpha", rank},
      {"lora_dropout", 0.0},
      {"bias", "none"},
      {"inference_mode", true},
      {"target_modules",
       {"q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj"}}};
  return dumped(config, 2) + "\n";
}

Adapter::Adapter(const Checkpoint& own) : base(find_base(own.folder())), own_(own) {
  const JsonField config = read_adapter_config(own.folder());
  refuse_other_kinds(config);
  rank = config["r"].integer(1, 1 << 16);
  const double divisor = config["use_rslora"].flag() ? std::sqrt(rank) : 1.0 * rank;
  scale = static_cast<float>(config["lora_alpha"].number(0, 1e9) / divisor);
}

void Adapter::read(const Parameters& weights, const Checkpoint::Rename& rename) {
  const JsonField trained_on = own_.notes()["base_fingerprint"];
  if (trained_on && trained_on.text() != concat(base.fingerprint(weights, rename))) {
    throw InputError("the adapter in ", own_.folder(), " was trained on other weights than those ",
                     "in ", base.folder(), ": put that model back, or name its folder as \"",
                     base_key, "\" in ", checkpoint_names::adapter_config);
  }
  for (const Parameter& weight : weights.table()) {
    if (weight.shape.rank != 2 || !own_.has(name_of_factor(weight.name, 'A'))) continue;
    const int64_t outputs = weight.shape.sizes[0], inputs = weight.shape.sizes[1];
    updates_.add(name_of_factor(weight.name, 'A'), {rank, inputs}, {}, Decay::no);
    updates_.add(name_of_factor(weight.name, 'B'), {outputs, rank}, {}, Decay::no);
  }
  own_.check(updates_, nullptr);
  updates_.allocate(host_, arena_, false);
  own_.load_weights(updates_, nullptr);
}

// [region merge]
void Adapter::merge_into(const std::string& name, Tensor weight) const {
  if (weight.rank() != 2 || !own_.has(name_of_factor(name, 'A'))) return;
  const Tensor a = updates_[name_of_factor(name, 'A')].master;
  const Tensor b = updates_[name_of_factor(name, 'B')].master;
  std::vector<float> scaled_b = download(b);
  for (float& value : scaled_b) value *= scale;

  Context host({Device::cpu, Kernels::fast});  // a GPU might round the factors
  const std::vector<float> merged = download(weight);
  const Tensor sum = view(merged).reshaped(weight.shape);
  matmul(host, sum, view(scaled_b).reshaped(b.shape), a, sum);
  copy(weight, sum);
}
// [endregion]

}  // namespace pop
