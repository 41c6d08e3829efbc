#include "llm/checkpoint/checkpoint.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "common/support/text.hpp"
#include "llm/data/dataset.hpp"

namespace pop {
namespace {

namespace names = checkpoint_names;
using Files = std::deque<Safetensors>;

// One file; or several, as transformers writes a large model, with an index that names them.
Files open_weights(const std::string& folder) {
  if (std::error_code absent; !std::filesystem::is_directory(folder, absent)) {
    throw InputError(folder, path_exists(folder) ? " is a file" : " does not exist",
                     ": a model is a folder with config.json and model.safetensors");
  }
  settle_folder(folder);
  const std::string whole = concat(folder, '/', names::weights_in(folder));
  const std::string index = whole + ".index.json";
  Files files;
  if (path_exists(whole)) {
    files.emplace_back(whole);
  } else if (path_exists(index)) {
    std::set<std::string> parts;
    for (const auto& [tensor, part] : read_json(index)["weight_map"].members()) {
      if (part.text().find('/') != std::string::npos) {
        throw InputError(part.origin(), " should name a file in the model's own folder");
      }
      parts.insert(part.text());
    }
    for (const std::string& part : parts) files.emplace_back(concat(folder, '/', part));
  } else if (path_exists(folder + "/pytorch_model.bin")) {
    throw InputError(folder, " has its weights in pytorch_model.bin, which only Python can read. ",
                     "Load it in transformers, and save_pretrained() writes ", names::weights);
  }
  if (files.empty()) {
    throw InputError("there is no checkpoint in ", folder, ": it has no ",
                     names::weights_in(folder));
  }
  return files;
}

JsonField read_config(const std::string& folder) {
  const std::string path = concat(folder, '/', names::config_in(folder));
  if (names::is_adapter(folder) && !path_exists(path)) return {Json::object(), path};  // PEFT's own
  const JsonField config = read_json(path);
  if (!config[names::notes]) return config;

  const int64_t version = config[names::notes]["format_version"].integer(1, INT32_MAX);
  if (version > checkpoint_format_version) {
    throw InputError(folder, " has format version ", version, ", and this program reads up to ",
                     checkpoint_format_version, ": update the course");
  }
  return config;
}

struct Stored {
  const Safetensors* file;
  const Safetensors::Entry* entry;
};

// All that is stored for one tensor. A tied weight may be there under two names.
struct Match {
  std::vector<Stored> copies;

  void read(Tensor to) const {
    const Stored& first = copies.front();
    first.file->read(to, *first.entry);
    for (size_t i = 1; i < copies.size(); ++i) {
      const auto [file, entry] = copies[i];
      const std::vector<float> again(to.count());
      file->read(view(again).reshaped(to.shape), *entry);
      if (again == download(to)) continue;
      throw InputError(file->path(), ": ", first.entry->name, " and ", entry->name,
                       " differ, but the model has one parameter for both");
    }
  }
};

// What is stored for each name that is wanted. The files must have those, and no others.
std::vector<Match> match(const Files& files, const std::vector<NamedTensor>& wanted,
                         const Checkpoint::Rename& rename) {
  std::map<std::string, Match> stored;
  for (const Safetensors& file : files) {
    for (const Safetensors::Entry& entry : file.entries()) {
      const std::string name = rename ? rename(entry.name) : entry.name;
      if (!name.empty()) stored[name].copies.push_back({&file, &entry});
    }
  }
  const char* advice = ends_with(files[0].path(), names::adapter_weights)
                           ? ": do it, adapter_config.json and the base model belong together?"
                           : ": do it and config.json belong to the same model?";
  std::vector<Match> matches;
  for (const auto& [name, tensor] : wanted) {
    const auto found = stored.extract(name);
    if (!found) throw InputError(files[0].path(), " lacks the tensor ", name, advice);
    for (const auto& [file, entry] : matches.emplace_back(found.mapped()).copies) {
      if (entry->has_shape(tensor.shape)) continue;
      throw InputError(file->path(), " has ", entry->name, " as ", entry->shape_text(),
                       ", and the model needs ", tensor.shape, advice);
    }
  }
  if (!stored.empty()) {
    const auto& [name, spare] = *stored.begin();
    throw InputError(spare.copies[0].file->path(), " has a tensor that the model lacks, ",
                     excerpt(name), advice);
  }
  return matches;
}

std::vector<NamedTensor> shapes_of(const Parameters& parameters) {
  std::vector<NamedTensor> shapes;
  for (const Parameter& parameter : parameters.table()) {
    shapes.push_back({parameter.name, Tensor(nullptr, parameter.shape, Type::f32, Device::cpu)});
  }
  return shapes;
}

bool is_path(const Json& value) {
  if (value.is_array()) return std::any_of(value.begin(), value.end(), is_path);
  if (!value.is_string()) return false;
  const auto& text = value.get_ref<const std::string&>();
  const bool drive = text.find(":\\") == 1 || text.find(":/") == 1;
  return drive || starts_with(text, "~/") ||
         (starts_with(text, "/") && text.find('/', 2) != text.npos);
}

bool is_local(const std::string& key, const Json& value) {
  for (const char* name :
       {"auto_map", "transformers_version", "_commit_hash", "is_local", "transformers_weights"}) {
    if (key == name) return true;
  }
  for (const char* end : {"_path", "_file", "_dir", "_folder"}) {
    if (ends_with(key, end) && value.is_string()) return true;
  }
  for (const char* end : {"_token", "_tokens", "content", "template", "stop_strings"}) {
    if (ends_with(key, end)) return false;  // the model's own text, whatever it looks like
  }
  return is_path(value);
}

}  // namespace

bool names::is_adapter(const std::string& folder) {
  return path_exists(concat(folder, '/', adapter_config)) &&
         !path_exists(concat(folder, '/', config));
}

const char* names::config_in(const std::string& folder) {
  return is_adapter(folder) ? config_of_adapter : config;
}

const char* names::weights_in(const std::string& folder) {
  return is_adapter(folder) ? adapter_weights : weights;
}

std::string names::state(int64_t step) { return concat("state-", step, ".safetensors"); }

std::string names::seal(const std::string& checksums) {
  return checksums.empty() ? "" : concat(fingerprint(checksums));
}

std::vector<NamedTensor> names::weight_tensors(const Parameters& parameters) {
  std::vector<NamedTensor> tensors;
  for (const Parameter& parameter : parameters.table()) {
    tensors.push_back({parameter.name, parameter.stored(parameters.masters)});
  }
  return tensors;
}

std::vector<NamedTensor> names::state_tensors(const Parameters& parameters,
                                              const std::vector<NamedState>& state) {
  std::vector<NamedTensor> tensors;
  for (const Parameter& parameter : parameters.table()) {
    for (const auto& [name, values] : state) {
      tensors.push_back({concat(name, '/', parameter.name), parameter.stored(values)});
    }
  }
  return tensors;
}

Checkpoint::Checkpoint(const std::string& folder)
    : folder_(folder), weights_(open_weights(folder)), config_(read_config(folder)) {
  const std::string run = weights_[0].metadata("run_id");
  if (!run.empty() && notes()["run_id"] && run != notes()["run_id"].text()) {
    throw InputError(weights_[0].path(), " is from another run than the ", names::config_in(folder),
                     " beside it: copy a model's whole folder");
  }
}

void Checkpoint::check(const Parameters& parameters, const Rename& rename) const {
  match(weights_, shapes_of(parameters), rename);
}

void Checkpoint::check(const Tokenizer& tokenizer, int64_t model_vocabulary) const {
  // Others pad an embedding to a round number of rows, or keep some in reserve.
  const int64_t size = tokenizer.vocabulary_size();
  if (model_vocabulary < size || model_vocabulary > size + 1024) {
    throw InputError("the tokenizer does not belong to the model in ", folder_, ": it has ",
                     with_commas(size), " tokens, and the model ", with_commas(model_vocabulary));
  }
  // transformers keeps our notes when it saves the model again, perhaps with more tokens.
  if (!weights_[0].metadata("format_version").empty() && notes()["tokenizer_fingerprint"] &&
      notes()["tokenizer_fingerprint"].text() != concat(pop::fingerprint(tokenizer))) {
    throw InputError("the tokenizer does not belong to the model in ", folder_,
                     ": the model was trained with other tokens");
  }
}

void Checkpoint::load_weights(Parameters& parameters, const Rename& rename) const {
  const std::vector<NamedTensor> tensors = names::weight_tensors(parameters);
  const auto matches = match(weights_, tensors, rename);
  for (size_t i = 0; i < tensors.size(); ++i) matches[i].read(tensors[i].tensor);
  parameters.publish();
}

bool Checkpoint::has(const std::string& tensor) const {
  const auto named = [&](const Safetensors::Entry& entry) { return entry.name == tensor; };
  return std::any_of(weights_.begin(), weights_.end(), [&](const Safetensors& file) {
    return std::any_of(file.entries().begin(), file.entries().end(), named);
  });
}

uint64_t Checkpoint::fingerprint(const Parameters& parameters, const Rename& rename) const {
  const std::vector<NamedTensor> shapes = shapes_of(parameters);
  const std::vector<Match> matches = match(weights_, shapes, rename);
  std::string all;
  for (size_t i = 0; i < shapes.size(); ++i) {
    const auto [file, entry] = matches[i].copies[0];
    const int64_t count = std::min<int64_t>(shapes[i].tensor.count(), 1024);
    const std::vector<float> start(count);
    file->read(view(start),
               {"the start of " + entry->name, entry->type, {count}, entry->begin, entry->end});
    all += checksums({{shapes[i].name, view(start)}});
  }
  return pop::fingerprint(all);
}

std::function<void(Tensor, const std::string&)> Checkpoint::reader(const Parameters& parameters,
                                                                   const Rename& rename) const {
  const std::vector<NamedTensor> shapes = shapes_of(parameters);
  const std::vector<Match> matches = match(weights_, shapes, rename);
  std::map<std::string, Match> by_name;
  for (size_t i = 0; i < shapes.size(); ++i) by_name[shapes[i].name] = matches[i];
  return [by_name](Tensor to, const std::string& name) { by_name.at(name).read(to); };
}

std::string Checkpoint::data() const {
  if (path_exists(concat(folder_, '/', names::state(step_of_weights())))) {
    return settings()["data"].text();
  }
  const std::string above = folder_ + "/..";
  if (!weights_[0].metadata("best").empty() &&
      path_exists(concat(above, '/', names::weights_in(above)))) {
    const Checkpoint run(above);
    if (run.config().value() == config_.value()) return run.data();
  }
  return notes()["data"] ? notes()["data"].text() : "";
}

int64_t Checkpoint::step_of_weights() const {
  const std::string step = weights_[0].metadata("step");
  return step.empty() ? -1 : std::strtoll(step.c_str(), nullptr, 10);
}

Files Checkpoint::open_state() const {
  const std::string path = concat(folder_, '/', names::state(step_of_weights()));
  if (step_of_weights() < 0 || !path_exists(path)) {
    throw InputError(folder_, " has weights, but not the state of the run that made them, so it ",
                     "cannot be resumed: start a new run from them with --model");
  }
  Files files;
  const Safetensors &state = files.emplace_back(path), &weights = weights_[0];
  if (state.metadata("run_id") != weights.metadata("run_id") ||
      state.metadata("weights") != names::seal(weights.metadata("checksums"))) {
    throw InputError(path, " is from another run than the weights beside it: put back their own ",
                     "state, or start a new run from them with --model");
  }
  return files;
}

int64_t Checkpoint::step() const {
  open_state();
  return step_of_weights();
}

JsonField Checkpoint::settings() const {
  const Files state = open_state();
  return parse_json(state[0].metadata("settings"), "the settings in " + state[0].path());
}

// A rank may keep only a shard. So each kind of state is read whole into the gradients, which are
// idle, and the group's part is copied out.
void Checkpoint::load_state(const Parameters& parameters, const ParameterGroup& group) const {
  std::vector<NamedState> whole = group.state;
  for (NamedState& state : whole) state.values = parameters.gradients;
  const Files files = open_state();
  const std::vector<NamedTensor> tensors = names::state_tensors(parameters, whole);
  const auto matches = match(files, tensors, nullptr);
  for (size_t kind = 0; kind < whole.size(); ++kind) {
    for (size_t i = kind; i < tensors.size(); i += whole.size()) matches[i].read(tensors[i].tensor);
    copy(group.state[kind].values, group.gradients);
  }
  zero(parameters.gradients);
}

Json fit_to_pass_on(Json settings) {
  if (!settings.is_structured()) return settings;
  for (auto item = settings.begin(); item != settings.end();) {
    if (settings.is_object() && is_local(item.key(), *item)) {
      item = settings.erase(item);
    } else {
      if (!settings.is_object() || !ends_with(item.key(), "_tokens")) *item = fit_to_pass_on(*item);
      ++item;
    }
  }
  return settings;
}

}  // namespace pop
