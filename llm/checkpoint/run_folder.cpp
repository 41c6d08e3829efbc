#include "llm/checkpoint/run_folder.hpp"
#include "llm/data/dataset.hpp"

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <nlohmann/json.hpp>

namespace pop {
namespace {

namespace fs = std::filesystem;
namespace names = checkpoint_names;

constexpr char log_name[] = "metrics.jsonl", replacement_name[] = "replacement.unfinished";
constexpr char diverged_name[] = "diverged";  // an empty file in a replacement

std::string in(const std::string& folder, const std::string& name) {
  return fs::path(folder) / name;
}

bool is_state(const std::string& name) {
  long long step = 0;
  return std::sscanf(name.c_str(), "state-%18lld", &step) == 1 &&
         (name == names::state(step) || name == names::state(step) + ".partial");
}

std::string weights_path(const std::string& folder) {
  return in(folder, names::weights_in(folder));
}

bool is_written_later(const std::string& name, const char* weights) {
  return is_state(name) || name == weights || name == concat(weights, ".partial") ||
         name == log_name;
}

bool holds_best_weights(const std::string& folder) {
  try {
    return !Safetensors(weights_path(folder)).metadata("best").empty();
  } catch (const InputError&) {
    return false;
  }
}

// "best", unless the user has something of their own by that name.
std::string name_for_best(const std::string& folder) {
  std::string name = "best";
  for (int n = 2; path_exists(in(folder, name)) && !holds_best_weights(in(folder, name)); ++n) {
    name = concat("best-", n);
  }
  return name;
}

// The config and the tokenizer of the run in a folder. None if no run of ours wrote it.
Paths fixed_files(const std::string& folder) {
  const char* config = names::config_in(folder);
  if (!path_exists(in(folder, config))) return {};
  const JsonField notes = read_json(in(folder, config))[names::notes];
  if (!notes) return {};
  Paths files = {config};
  if (names::is_adapter(folder)) files.emplace_back(names::adapter_config);
  for (const JsonField& json : notes["tokenizer_files"].items()) {
    const std::string name = json.text();
    if (name.find('/') == name.npos && fs::is_regular_file(in(folder, name))) files.push_back(name);
  }
  return files;
}

Paths best_files(const std::string& folder, const std::string& best) {
  Paths files = fixed_files(in(folder, best));
  if (files.empty()) return {};
  const char* weights = names::weights_in(in(folder, best));
  files.insert(files.end(), {weights, concat(weights, ".partial")});
  for (std::string& name : files) name = in(best, name);
  return files;
}

Paths files_of_run(const std::string& folder) {
  Paths files = fixed_files(folder);
  if (files.empty()) return {};
  for (const std::string& name : names_in(folder)) {
    if (is_written_later(name, names::weights_in(folder))) files.push_back(name);
    if (!starts_with(name, "best") || !holds_best_weights(in(folder, name))) continue;
    for (const std::string& file : best_files(folder, name)) files.push_back(file);
  }
  return files;
}

void write_config(const std::string& folder, const Json& config) {
  write_file(in(folder, names::config_in(folder)), dumped(config, 2) + "\n");
}

}  // namespace

RunFolder::RunFolder(const std::string& folder) : folder_(folder), best_(name_for_best(folder)) {}

// A replacement that came to nothing leaves nothing.
RunFolder::~RunFolder() {
  try {
    if (!replacing() || path_exists(weights_path(own_path())) || has_best()) return;
    for (const std::string& name : files_of_run(own_path())) fs::remove(in(own_path(), name));
    fs::remove(own_path());
  } catch (const std::exception&) {  // the error that ended the run is the one to tell
  }
}

std::string RunFolder::to_resume(const std::string& folder) {
  const std::string replacement = in(folder, replacement_name);
  const bool can_go_on =
      path_exists(weights_path(replacement)) && !path_exists(in(replacement, diverged_name));
  return can_go_on ? replacement : folder;
}

void RunFolder::start(Json config, const Tokenizer& tokenizer, bool overwrite, const Paths& inputs,
                      const std::string& adapter_config) {
  const Paths earlier = files_of_run(path());
  const bool saved = path_exists(weights_path(to_resume(path())));
  if ((!earlier.empty() || to_resume(path()) != path()) && !overwrite) {
    const Paths latest = names_in(to_resume(path()));  // `merge` saves no state
    const bool resumable = saved && std::any_of(latest.begin(), latest.end(), is_state);
    throw InputError(path(), " holds another run: ", resumable ? "go on with --resume, " : "",
                     "replace it with --overwrite, or choose another --out");
  }
  const bool adapter = !adapter_config.empty();
  for (const std::string& name : names_in(path())) {
    const bool in_the_way = is_written_later(name, names::weights_in(path())) ||
                            name == (adapter ? names::adapter_weights : names::weights) ||
                            (adapter && name == names::config);
    if (!in_the_way || std::count(earlier.begin(), earlier.end(), name) > 0) continue;
    throw InputError(path(), " has a file ", name,
                     " that no run of ours wrote: choose another --out");
  }
  folder_.will_replace(earlier, inputs);

  // Other programs look here for the token that a text begins and ends with.
  for (const char* key : {"bos_token_id", "eos_token_id"}) {
    if (config[key].is_null()) config[key] = tokenizer.end_of_text_id();
  }
  Json& notes = config[names::notes];
  notes["format_version"] = checkpoint_format_version;
  notes["tokenizer_fingerprint"] = concat(fingerprint(tokenizer));
  run_id_ = notes["run_id"].get<std::string>();
  const auto draft = [&](NewFolder& folder) {
    tokenizer.save(folder.draft());
    notes["tokenizer_files"] = names_in(folder.draft());
    if (adapter) write_file(in(folder.draft(), names::adapter_config), adapter_config);
    write_config(folder.draft(), config);
  };
  draft(folder_);
  if (!saved && !has_best()) return folder_.commit();

  folder_.expect_room();  // now, and not when the run has ended
  fs::remove_all(folder_.draft());
  const std::string replacement = in(path(), replacement_name);
  replacement_.emplace(replacement).will_replace(files_of_run(replacement), inputs);
  draft(*replacement_);
  replacement_->commit();
  remove_leftovers();
}

void RunFolder::resume(const Checkpoint& checkpoint) {
  const int64_t step = checkpoint.step();
  if (checkpoint.folder() != path()) replacement_.emplace(checkpoint.folder());
  saved_step_ = step;
  remove_leftovers();

  const JsonField notes = checkpoint.notes();
  if (notes["run_id"]) run_id_ = notes["run_id"].text();
  if (!notes["data"] || !starts_with(notes["data"].text(), "/")) return;
  Json config = checkpoint.config().value();
  config[names::notes].erase("data");  // a path, which the first release put here and in the state
  write_config(own_path(), config);
}

Metadata RunFolder::metadata(int64_t step, const std::vector<NamedTensor>& tensors) const {
  Metadata metadata = {{"format_version", concat(checkpoint_format_version)},
                       {"step", concat(step)},
                       {"checksums", checksums(tensors)}};
  if (!run_id_.empty()) metadata["run_id"] = run_id_;
  return metadata;
}

// [region save]
void RunFolder::save(int64_t step, const Parameters& parameters,
                     const std::vector<NamedState>& optimizer, const std::string& settings) {
  const auto weights = names::weight_tensors(parameters);
  const auto state = names::state_tensors(parameters, optimizer);
  Metadata of_weights = metadata(step, weights), of_state = metadata(step, state);
  of_state["settings"] = settings;
  of_state["weights"] = names::seal(of_weights["checksums"]);

  write_safetensors(in(own_path(), names::state(step)), state, of_state);
  write_safetensors(weights_path(own_path()), weights, of_weights);  // the commit point
  saved_step_ = step;
  remove_leftovers();
}
// [endregion]

void RunFolder::save_weights(const Parameters& parameters) {
  const auto weights = names::weight_tensors(parameters);
  write_safetensors(weights_path(own_path()), weights, metadata(0, weights));
}

// The state before the last save, and whatever a save that was cut off left behind.
void RunFolder::remove_leftovers() {
  for (const std::string& name : names_in(own_path())) {
    const bool current = saved_step_ && name == names::state(*saved_step_);
    if ((is_state(name) && !current) || name == concat(names::weights_in(own_path()), ".partial") ||
        (name == diverged_name && fs::path(own_path()).filename() == replacement_name)) {
      fs::remove(in(own_path(), name));
    }
  }
  if (has_best()) fs::remove(weights_path(best_path()) + ".partial");
}

void RunFolder::finish() {
  if (!replacing()) return;
  folder_.will_replace(files_of_run(path()), {});
  folder_.commit(own_path());
  replacement_.reset();
}

void RunFolder::diverged() {
  if (replacing() && saved_step_) write_file(in(own_path(), diverged_name), "");
}

void RunFolder::save_best(int64_t step, const Parameters& parameters) {
  const bool first = !has_best();  // then the whole folder appears at once
  const std::string folder = first ? in(own().draft(), best_) : best_path();
  const auto weights = names::weight_tensors(parameters);
  fs::create_directory(folder);
  Metadata of_weights = metadata(step, weights);
  of_weights["best"] = "true";
  write_safetensors(in(folder, names::weights_in(own_path())), weights, of_weights);
  if (!first) return;
  for (const std::string& name : fixed_files(own_path())) {
    fs::copy_file(in(own_path(), name), in(folder, name));
  }
  own().commit();
}

bool RunFolder::has_best() const { return holds_best_weights(best_path()); }

void RunFolder::remove_best() {
  if (!has_best()) return;
  own().will_replace(best_files(own_path(), best_), {});
  own().commit();
}

std::string RunFolder::log_path() const { return in(own_path(), log_name); }

}  // namespace pop
