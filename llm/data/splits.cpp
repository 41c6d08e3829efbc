#include "llm/data/splits.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <set>

#include "01_embedding/tokenizers/words.hpp"
#include "common/error.hpp"
#include "common/support/text.hpp"
#include "llm/data/data_file.hpp"

namespace pop {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr int deepest_folder = 32;

// What lies beside the data in a data set's folder, and what our own commands write.
constexpr char notes[] = " readme license licence copying citation ";
constexpr char descriptions[] =
    " dataset_info.json dataset_infos.json dataset_dict.json dataset-metadata.json _success"
    " thumbs.db desktop.ini __macosx __pycache__ config.json generation_config.json metrics.jsonl"
    " merges.txt vocab.json vocabulary.json tokenizer.json tokenizer_config.json added_tokens.json"
    " special_tokens_map.json chat_template.jinja ";
constexpr char not_text[] =
    " png jpg jpeg gif webp bmp tif tiff svg ico wav mp3 flac ogg mp4 mov bin pkl npy npz pt pyc"
    " safetensors partial lock crc ";
constexpr char tables[] = " json jsonl ndjson csv tsv parquet arrow ";
constexpr char scripts[] = " py sh ipynb yaml yml toml ";

bool among(std::string_view list, const std::string& word) {
  return !word.empty() && word.find(' ') == word.npos &&
         list.find(concat(' ', word, ' ')) != list.npos;
}

bool is_no_data(const fs::path& path) {
  const std::string name = lower_case(path.filename().string());
  const bool saved_by_datasets = (name == "state.json" || starts_with(name, "cache-")) &&
                                 path_exists(path.parent_path() / "dataset_info.json");
  const bool note = among(notes, name.substr(0, name.find_first_of("._-"))) &&
                    !among(tables, extension_of(name));  // license_plates.csv is data
  return note || among(descriptions, name) || among(not_text, extension_of(name)) ||
         starts_with(name, "~$") || ends_with(name, "~") || saved_by_datasets;
}

struct Found {
  std::string path;
  fs::path name;  // within what the user named
};

void add_folder(std::vector<Found>& found, Paths& left_out, const Found& folder, int depth) {
  if (depth > deepest_folder) {
    throw InputError(folder.path, " lies too deep. Is a link making a loop?");
  }
  std::error_code error;
  const std::set<fs::path> entries(fs::directory_iterator(folder.path, error), {});
  if (error) throw InputError("cannot read ", folder.path, ": ", error.message());
  for (const fs::path& path : entries) {
    if (starts_with(path.filename().string(), ".")) continue;
    const Found entry = {path, folder.name / path.filename()};
    if (fs::is_directory(path, error) &&
        !among(descriptions, lower_case(path.filename().string()))) {
      add_folder(found, left_out, entry, depth + 1);
    } else if (is_no_data(path) || fs::is_other(path, error)) {
      left_out.push_back(path);
    } else {
      found.push_back(entry);
    }
  }
}

// A few scripts made the data. A folder that has mostly scripts is a data set of code.
void leave_scripts_out(std::vector<Found>& found, Paths& left_out) {
  const auto is_script = [](const Found& file) { return among(scripts, extension_of(file.path)); };
  if (std::count_if(found.begin(), found.end(), is_script) * size_t{2} > found.size()) return;
  for (const Found& file : found) {
    if (is_script(file)) left_out.push_back(file.path);
  }
  found.erase(std::remove_if(found.begin(), found.end(), is_script), found.end());
}

// Without the numbers and hashes that tell one shard from the next, and words that say nothing.
Words words_of(const std::string& name) {
  std::string text = lower_case(name);
  std::replace_if(
      text.begin(), text.end(), [](unsigned char c) { return c < 0x80 && !std::isalnum(c); }, ' ');
  Words words;
  for (std::string word : split(text, ' ')) {
    word.erase(word.find_last_not_of("0123456789") + 1);
    if (word.empty() || word.find_first_of("0123456789") != word.npos) continue;
    if (among(" data dataset set split part shard of txt text md raw json jsonl ndjson csv tsv "
              "parquet arrow gz xz bz zst zstd ",
              word)) {
      continue;
    }
    words.push_back(word);
  }
  return words;
}

std::optional<Split> split_called(const std::string& word) {
  if (among(" train training ", word)) return Split::train;
  if (among(" val valid validation dev ", word)) return Split::val;
  if (among(" test testing eval evaluation ", word)) return Split::test;
  return {};
}

struct Name {
  std::optional<Split> split;
  bool bare = false;  // a folder or the file is called by the split's word and no other
  Words rest;         // the path's other words
};

Name read_name(const fs::path& path) {
  Name name;
  for (const fs::path& part : path) {
    const Words words = words_of(part);
    if (const auto split = split_in(part); split && !name.bare) {
      name.split = split;
      name.bare = words.size() == 1;
    }
    for (const std::string& word : words) {
      if (!split_called(word)) name.rest.push_back(word);
    }
  }
  return name;
}

// wiki.test.txt is a split if it has wiki.train.txt or wiki.txt beside it, or if every file names
// one. my-blood-test.txt among other essays is an essay.
std::vector<Split> splits_of(const std::vector<Found>& files) {
  std::vector<Name> names;
  std::set<Words> trained;
  bool all_named = true;
  for (const Found& file : files) {
    const Name& name = names.emplace_back(read_name(file.name));
    if (name.split.value_or(Split::train) == Split::train) trained.insert(name.rest);
    all_named = all_named && name.split;
  }
  std::vector<Split> splits;
  for (const Name& name : names) {
    const bool meant = name.bare || all_named || trained.count(name.rest) > 0;
    splits.push_back(meant ? name.split.value_or(Split::train) : Split::train);
  }
  if (std::set(splits.begin(), splits.end()).size() == 1) splits.assign(files.size(), Split::train);
  return splits;
}

}  // namespace

std::string to_string(Split split) {
  return split == Split::train ? "train" : split == Split::val ? "val" : "test";
}

std::optional<Split> split_in(const std::string& name) {
  std::optional<Split> last;
  for (const std::string& word : words_of(name)) {
    if (const auto split = split_called(word)) last = split;
  }
  return last;
}

Paths DataFiles::all() const {
  Paths paths;
  for (const Paths& part : parts) paths.insert(paths.end(), part.begin(), part.end());
  return paths;
}

void DataFiles::report(Output& output) const {
  for (const std::string& path : all()) output.reads(path);
  const auto list = [&](const char* words, const Paths& paths) {
    if (paths.empty()) return;
    output.say(words, ": ", paths[0],
               paths.size() > 1 ? concat(" and ", with_commas(paths.size() - 1), " more") : "");
  };
  list("Left out, as no data", left_out);
  list("For validation", (*this)[Split::val]);
  list("For test, and never trained on", (*this)[Split::test]);
}

DataFiles find_data_files(const std::vector<std::string>& names) {
  DataFiles files;
  std::vector<Found> all;
  for (const std::string& name : names) {
    const std::string path = name == "-" ? "/dev/stdin" : find_data(name);
    const fs::path own_name = (fs::path(path) / "").parent_path().filename();
    std::vector<Found> found;
    if (fs::is_directory(path)) {
      add_folder(found, files.left_out, {path, names.size() > 1 ? own_name : ""}, 0);
      leave_scripts_out(found, files.left_out);
    } else {
      found.push_back({path, own_name});
    }
    if (found.empty()) {
      throw InputError(path, " is a folder with no data in it",
                       files.left_out.empty() ? ""
                                              : concat(". To read a file such as ",
                                                       files.left_out.back(), ", name it"));
    }
    all.insert(all.end(), found.begin(), found.end());
  }
  const std::vector<Split> splits = splits_of(all);
  for (size_t i = 0; i < all.size(); ++i) files[splits[i]].push_back(all[i].path);
  return files;
}

Paths documents_in(const std::string& folder) {
  std::vector<Found> found;
  Paths left_out, paths;
  if (fs::is_directory(folder)) add_folder(found, left_out, {folder, ""}, 0);
  for (const Found& file : found) {
    if (!among(scripts, extension_of(file.path))) paths.push_back(file.path);
  }
  return paths;
}

int64_t tokens_to_hold_out(int64_t tokens) {
  return std::min<int64_t>(tokens - tokens * 9 / 10, 5'000'000);
}

}  // namespace pop
