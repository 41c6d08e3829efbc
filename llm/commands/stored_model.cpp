#include "llm/commands/stored_model.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

namespace pop {
namespace {

namespace fs = std::filesystem;

std::string newest_run(const Architecture& architecture) {
  std::string newest;
  fs::file_time_type latest;
  for (const std::string& name : names_in("runs")) {
    const std::string weights = "runs/" + name + "/model.safetensors";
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
                         const std::string& recompute)
    : checkpoint(folder),
      config(kit.architecture.own_config(without_marks(checkpoint.config()), dropout)),
      maths(kit.architecture, context),
      model(kit.architecture.make_model(context, config, recompute)),
      tokenizer(kit.data->open_tokenizer(folder)),
      context_(context),
      rename_(renaming(kit.architecture, config)) {
  maths.admit(output, checkpoint);
  try {
    checkpoint.check(model->parameters, rename_);
  } catch (const InputError& error) {
    if (!maths.edited() || checkpoint.notes()["probe"]) throw;
    throw InputError(error.what(), " If the edit has changed the parameters, train a new model");
  }
  checkpoint.check(*tokenizer, model->head().vocabulary);
}

void StoredModel::load_weights() const { checkpoint.load_weights(model->parameters, rename_); }

void StoredModel::load_for_reading() {
  Arena on_paper;
  model->parameters.allocate(context_, on_paper, false);
  if (const int64_t usable = usable_bytes(context_); on_paper.bytes() > usable) {
    throw InputError("the weights in ", checkpoint.folder(), " need ", in_bytes(on_paper.bytes()),
                     ", and ", in_bytes(usable), " are free: try a smaller --model",
                     context_.on_gpu() ? ", or --device cpu" : "");
  }
  arena_ = Arena(context_);
  model->parameters.allocate(context_, arena_, false);
  load_weights();
}

void expect_context_fits(const Model& model, int64_t context) {
  if (model.window() == 0 || context <= model.window()) return;
  throw InputError("--context ", context, " is longer than the ", model.window(),
                   " tokens that this model can read");
}

}  // namespace pop
