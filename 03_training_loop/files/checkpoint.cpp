#include "03_training_loop/files/checkpoint.hpp"

#include <cstdlib>
#include <map>
#include <set>

#include "03_training_loop/files/checkpoint_names.hpp"
#include "03_training_loop/files/excerpt.hpp"
#include "common/files.hpp"
#include "common/random.hpp"

namespace pop {
namespace {

namespace names = checkpoint_names;
using Files = std::deque<Safetensors>;

// One file; or several, as transformers writes a large model, with an index that names them.
Files open_weights(const std::string& folder) {
  if (!disk::is_folder(folder)) {
    throw InputError(folder, disk::exists(folder) ? " is a file" : " does not exist",
                     ": a model is a folder with config.json and model.safetensors");
  }
  settle_folder(folder);
  const std::string whole = concat(folder, '/', names::weights), index = whole + ".index.json";
  Files files;
  if (disk::exists(whole)) {
    files.emplace_back(whole);
  } else if (disk::exists(index)) {
    std::set<std::string> parts;
    for (const auto& [tensor, part] : Json::read(index)["weight_map"].members()) {
      if (part.text().find('/') != std::string::npos) {
        throw InputError(part.origin(), " should name a file in the model's own folder");
      }
      parts.insert(part.text());
    }
    for (const std::string& part : parts) files.emplace_back(concat(folder, '/', part));
  } else if (disk::exists(folder + "/pytorch_model.bin")) {
    throw InputError(folder, " has its weights in pytorch_model.bin, which only Python can read. ",
                     "Load it in transformers, and save_pretrained() writes ", names::weights);
  }
  if (files.empty()) {
    throw InputError("there is no checkpoint in ", folder, ": it has no ", names::weights);
  }
  return files;
}

Json read_config(const std::string& folder) {
  const Json config = Json::read(concat(folder, '/', names::config));
  if (!config.has(names::notes)) return config;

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
  const char* advice = ": do it and config.json belong to the same model?";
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

void load(const Files& files, const std::vector<NamedTensor>& tensors,
          const Checkpoint::Rename& rename) {
  const auto matches = match(files, tensors, rename);
  for (size_t i = 0; i < tensors.size(); ++i) matches[i].read(tensors[i].tensor);
}

std::string text_or_empty(const Json& json, const char* key) {
  return json.has(key) ? json[key].text() : "";
}

uint64_t absorb(uint64_t hash, uint64_t value) { return Random(hash).bits(value); }

}  // namespace

Checkpoint::Checkpoint(const std::string& folder)
    : folder_(folder), weights_(open_weights(folder)), config_(read_config(folder)) {
  const Json& metadata = weights_[0].metadata();
  if (metadata.has("run_id") && notes().has("run_id") &&
      metadata["run_id"].text() != notes()["run_id"].text()) {
    throw InputError(weights_[0].path(), " is from another run than the config.json beside it: ",
                     "copy a model's whole folder");
  }
}

Json Checkpoint::notes() const {
  return config_.has(names::notes) ? config_[names::notes] : Json();
}

void Checkpoint::check(const Parameters& parameters, const Rename& rename) const {
  std::vector<NamedTensor> wanted;
  for (const Parameter& parameter : parameters.table()) {
    wanted.push_back({parameter.name, Tensor(nullptr, parameter.shape, Type::f32, Device::cpu)});
  }
  match(weights_, wanted, rename);
}

void Checkpoint::check(const Tokenizer& tokenizer, int64_t model_vocabulary) const {
  // Others pad an embedding to a round number of rows, or keep some in reserve.
  const int64_t size = tokenizer.vocabulary_size();
  if (model_vocabulary < size || model_vocabulary > size + 1024) {
    throw InputError("the tokenizer does not belong to the model in ", folder_, ": it has ",
                     with_commas(size), " tokens, and the model ", with_commas(model_vocabulary));
  }
  // transformers keeps our notes when it saves the model again, perhaps with more tokens.
  if (weights_[0].metadata().has("format_version") && notes().has("tokenizer_fingerprint") &&
      notes()["tokenizer_fingerprint"].text() != concat(fingerprint(tokenizer))) {
    throw InputError("the tokenizer does not belong to the model in ", folder_,
                     ": the model was trained with other tokens");
  }
}

void Checkpoint::load_weights(Context& context, Parameters& parameters,
                              const Rename& rename) const {
  load(weights_, names::weight_tensors(parameters), rename);
  parameters.publish(context);
}

std::string Checkpoint::data() const {
  if (path_exists(concat(folder_, '/', names::state(step_of_weights())))) {
    return settings()["data"].text();
  }
  const std::string above = folder_ + "/..";
  if (weights_[0].metadata().has("best") && path_exists(concat(above, '/', names::weights))) {
    const Checkpoint run(above);
    if (run.config().dump() == config_.dump()) return run.data();
  }
  return text_or_empty(notes(), "data");
}

int64_t Checkpoint::step_of_weights() const {
  const Json& metadata = weights_[0].metadata();
  return metadata.has("step") ? std::strtoll(metadata["step"].text().c_str(), nullptr, 10) : -1;
}

Files Checkpoint::open_state() const {
  const std::string path = concat(folder_, '/', names::state(step_of_weights()));
  if (step_of_weights() < 0 || !path_exists(path)) {
    throw InputError(folder_, " has weights, but not the state of the run that made them, so it ",
                     "cannot be resumed: start a new run from them with --model");
  }
  Files files;
  const Json &state = files.emplace_back(path).metadata(), &weights = weights_[0].metadata();
  if (text_or_empty(state, "run_id") != text_or_empty(weights, "run_id") ||
      text_or_empty(state, "weights") != names::seal(weights)) {
    throw InputError(path, " is from another run than the weights beside it: put back their own ",
                     "state, or start a new run from them with --model");
  }
  return files;
}

int64_t Checkpoint::step() const {
  open_state();
  return step_of_weights();
}

Json Checkpoint::settings() const {
  const Files files = open_state();
  const Safetensors& state = files[0];
  if (!state.metadata().has("settings")) throw InputError(state.path(), " lacks the settings");
  return Json::parse(state.metadata()["settings"].text(), "the settings in " + state.path());
}

void Checkpoint::load_state(const Parameters& parameters, const Update& update) const {
  const Files state = open_state();
  if (!update.means || update.means.shape == parameters.masters.shape) {
    return load(state, names::state_tensors(parameters, update), nullptr);
  }

  // A rank that keeps only a shard reads each whole into the gradients, which are idle, and copies
  // its part out. Means and squares alternate in the list.
  Update whole;
  whole.means = whole.squares = parameters.gradients;
  const std::vector<NamedTensor> tensors = names::state_tensors(parameters, whole);
  const auto matches = match(state, tensors, nullptr);
  for (const size_t kind : {0, 1}) {
    for (size_t i = kind; i < tensors.size(); i += 2) matches[i].read(tensors[i].tensor);
    copy(kind == 0 ? update.means : update.squares, update.gradients);
  }
  zero(parameters.gradients);
}

uint64_t fingerprint(const std::vector<int>& ids) {
  uint64_t hash = ids.size();
  for (const int id : ids) hash = absorb(hash, id);
  return hash;
}

uint64_t fingerprint(std::string_view text) {
  uint64_t hash = text.size();
  for (const unsigned char byte : text) hash = absorb(hash, byte);
  return hash;
}

uint64_t fingerprint(const Tokenizer& tokenizer) {
  uint64_t hash = tokenizer.vocabulary_size();
  for (int id = 0; id < tokenizer.vocabulary_size(); ++id) {
    hash = absorb(hash, tokenizer.token(id).size());
    for (const unsigned char byte : tokenizer.token(id)) hash = absorb(hash, byte);
  }
  return hash;
}

}  // namespace pop
