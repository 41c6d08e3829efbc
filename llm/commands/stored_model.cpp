#include "llm/commands/stored_model.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <nlohmann/json.hpp>

namespace pop {
namespace {

namespace fs = std::filesystem;

std::string newest_run(const Architecture& architecture) {
  std::string newest;
  fs::file_time_type latest;
  for (const std::string& name : names_in("runs")) {
    const std::string weights =
        concat("runs/", name, '/', checkpoint_names::weights_in("runs/" + name));
    if (name.rfind(architecture.stage + "-", 0) != 0 || !path_exists(weights)) continue;
    if (const auto time = fs::last_write_time(weights); newest.empty() || time >= latest) {
      newest = "runs/" + name;
      latest = time;
    }
  }
  if (!newest.empty()) return newest;
  throw InputError("runs/ has no model of this stage yet. Train one: ./course run ",
                   architecture.stage, " train; or name a folder with --model");
}

Checkpoint::Rename renaming(const Architecture& architecture, const JsonField& config) {
  if (!architecture.parameter_name) return nullptr;
  return [config, name = architecture.parameter_name](const std::string& stored) {
    return name(config, stored);
  };
}

std::unique_ptr<Adapter> open_adapter(const Architecture& architecture, const Checkpoint& own) {
  if (!checkpoint_names::is_adapter(own.folder())) return nullptr;
  if (!architecture.frozen) {
    throw InputError(own.folder(), " is a LoRA adapter, which only stage 06 reads");
  }
  return std::make_unique<Adapter>(own);
}

JsonField with_lora(const JsonField& config, std::optional<int64_t> rank) {
  if (!rank) return config;
  Json json = config.value();
  json["lora_rank"] = *rank;
  return {json, config.origin()};
}

}  // namespace

std::string find_model(const Architecture& architecture, const std::string& name) {
  if (name.empty()) return newest_run(architecture);
  if (path_exists(name) || (contains(name, "/") && !is_hub_name(name))) return name;
  const std::string download = data_folder() + "/" + name;
  if (path_exists(download)) return download;
  if (is_hub_name(name) && !path_exists(name.substr(0, name.find('/'))) &&
      !starts_with(name, "runs/")) {
    throw InputError("there is no folder ", name,
                     ". If it is a model at Hugging Face, fetch it: ./course get ", name);
  }

  const std::vector<std::string>& known = architecture.downloads;
  if (std::find(known.begin(), known.end(), name) == known.end()) return name;
  throw InputError(name, " is not in ", data_folder(), " yet. Fetch it: ./course get ", name);
}

std::string new_run_folder(const Architecture& architecture, const std::string& preset) {
  const std::string prefix = concat(architecture.stage, '-', preset, '-');
  int64_t number = 1;
  for (const std::string& name : names_in("runs")) {
    if (name.rfind(prefix, 0) != 0) continue;
    number = std::max<int64_t>(number, std::atoll(name.substr(prefix.size(), 9).c_str()) + 1);
  }
  for (std::error_code error;; ++number) {  // another run may be quicker
    const std::string folder = concat("runs/", prefix, number);
    if (fs::create_directories(folder, error)) return folder;
    if (error) throw InputError("cannot make the folder ", folder, ": ", error.message());
  }
}

StoredModel::StoredModel(Output& output, Context& context, const Toolkit& kit,
                         const std::string& folder, std::optional<double> dropout,
                         const std::string& recompute, std::optional<int64_t> lora_rank)
    : checkpoint(folder),
      adapter(open_adapter(kit.architecture, checkpoint)),
      config(kit.architecture.own_config(without_marks(whole().config()), dropout)),
      maths(kit.architecture, context),
      model(kit.architecture.make_model(context, with_lora(config, lora_rank), recompute)),
      tokenizer(kit.data->open_tokenizer(folder)),
      context_(context),
      architecture_(kit.architecture),
      frozen_(lora_rank.has_value()),
      weights_(frozen_ ? kit.architecture.frozen(*model) : model->parameters),
      rename_(renaming(kit.architecture, config)) {
  maths.admit(output, checkpoint);
  if (adapter && !checkpoint.notes()) maths.admit(output, whole());  // ours has a probe of its own
  try {
    whole().check(weights_, rename_);
  } catch (const InputError& error) {
    if (!maths.edited() || checkpoint.notes()["probe"]) throw;
    throw InputError(error.what(), " If the edit has changed the parameters, train a new model");
  }
  checkpoint.check(*tokenizer, model->head().vocabulary);
  if (!adapter) return;

  adapter->read(weights_, rename_);
  if (frozen_ && (!checkpoint.notes() || adapter->rank != lora_rank)) {
    throw InputError(folder,
                     " is an adapter already, and --lora goes on only with one of ours, at ",
                     "its own rank of ", adapter->rank, ". For a new one, `merge` this one first");
  }
}

void StoredModel::load_whole() const {
  whole().load_weights(weights_, rename_);
  if (!adapter || frozen_) return;
  for (const Parameter& weight : weights_.table()) {
    adapter->merge_into(weight.name, weight.stored(weights_.masters));
  }
  weights_.publish();
}

void StoredModel::load_weights() const {
  if (!frozen_) return load_whole();
  if (adapter) checkpoint.load_weights(model->parameters, nullptr);
}

void StoredModel::load_for_reading(const std::string& quantize) {
  if (quantize == "int8") return load_int8();
  allocate_weights();
  load_whole();
}

void StoredModel::load_int8() {
  expect_room(weights_.count() * 33 / 32, false);  // a byte for each weight, and the scales
  const auto read = whole().reader(weights_, rename_);
  replaced_ = std::move(model);
  model = architecture_.load_int8(context_, config, [&](Tensor to, const std::string& name) {
    read(to, name);
    if (adapter) adapter->merge_into(name, to);
  });
  loss = architecture_.int8_loss;
}

Frozen StoredModel::frozen_size() const {
  if (!frozen_) return {};
  Arena on_paper;
  weights_.allocate(context_, on_paper, false);
  return {weights_.count(), on_paper.bytes()};
}

void StoredModel::load_frozen() {
  if (!frozen_) return;
  allocate_weights();
  load_whole();
}

Paths StoredModel::files() const {
  const auto config_of = [](const Checkpoint& each) {
    return concat(each.folder(), '/', checkpoint_names::config_in(each.folder()));
  };
  return {config_of(checkpoint), config_of(whole())};
}

Json StoredModel::config_to_save() const {
  Json json = without_marks(whole().config()).value();
  json.erase(checkpoint_names::notes);
  for (const char* key : {"dtype", "torch_dtype"}) {  // transformers would round our weights to it
    if (json.contains(key)) json[key] = "float32";
  }
  json = fit_to_pass_on(json);
  json.update(config.value());
  maths.sign(json);
  return json;
}

void StoredModel::allocate_weights() {
  Arena on_paper;
  weights_.allocate(context_, on_paper, false);
  expect_room(on_paper.bytes(), architecture_.load_int8 && !frozen_);
  arena_ = Arena(context_);
  weights_.allocate(context_, arena_, false);
}

void StoredModel::expect_room(int64_t bytes, bool can_quantize) const {
  const int64_t usable = usable_bytes(context_);
  if (bytes <= usable) return;
  throw InputError("the weights in ", whole().folder(), " need ", in_bytes(bytes), ", and ",
                   in_bytes(usable), " are free: try a smaller --model",
                   can_quantize ? ", or --quantize int8" : "",
                   context_.on_gpu() ? ", or --device cpu" : "");
}

void add_quantize_flag(Flags& flags, const Toolkit& kit, std::string& choice) {
  if (!kit.architecture.load_int8) return;
  flags.choose("--quantize", choice,
               "Round the weights to 8 bits, for less memory and quicker text", {"none", "int8"});
}

void expect_context_fits(const Model& model, int64_t context) {
  if (model.window() == 0 || context <= model.window()) return;
  throw InputError("--context ", context, " is longer than the ", model.window(),
                   " tokens that this model can read");
}

}  // namespace pop
