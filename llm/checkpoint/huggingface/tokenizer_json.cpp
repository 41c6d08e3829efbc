// Reads a tokenizer's files in the order of preference that transformers has, and writes them.
#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "common/support/json.hpp"
#include "common/support/text.hpp"
#include "llm/checkpoint/checkpoint.hpp"
#include "llm/checkpoint/huggingface/tokenizer.hpp"
#include "llm/checkpoint/huggingface/vocabulary.hpp"

namespace pop {
namespace {

namespace fs = std::filesystem;
using huggingface::Vocabulary;

constexpr const char* roles[] = {"bos_token", "eos_token", "unk_token", "sep_token",
                                 "pad_token", "cls_token", "mask_token"};

std::string file_text(const Json& value, int indent = 2) { return dumped(value, indent) + "\n"; }

int id_in(const JsonField& field) { return field.integer(0, largest_vocabulary - 1); }

// An object; an empty one if there is no such file.
JsonField read_settings(const std::string& path) {
  if (!fs::exists(fs::symlink_status(path))) return {Json::object(), path};
  JsonField settings = read_json(path);
  if (!settings.value().is_object()) throw InputError(path, " should be a JSON object, in { }");
  return settings;
}

// What transformers takes for granted in a GPT-2, said outright for other programs.
Json plain_config() {
  Json config = {{"tokenizer_class", "GPT2Tokenizer"}, {"add_prefix_space", false}};
  for (const char* role : {"bos_token", "eos_token", "unk_token"}) config[role] = end_of_text_mark;
  return config;
}

// Llama 2's and Mistral's tokenizers, which come from SentencePiece, have byte_fallback.
void require_byte_pairs(const JsonField& file) {
  require_setting(file["model"]["type"], "BPE");
  require_setting(file["model"]["byte_fallback"], false);
  require_setting(file["model"]["dropout"], 0);
  require_setting(file["model"]["continuing_subword_prefix"], "");
  require_setting(file["model"]["end_of_word_suffix"], "");
  require_setting(file["decoder"]["type"], "ByteLevel");
}

// The ids that a post-processor puts before a text. It may put none after it.
std::vector<int> opening_of(const JsonField& processor) {
  std::vector<int> ids;
  if (!processor || processor["type"].text() == "ByteLevel") return ids;
  if (processor["type"].text() == "Sequence") {
    for (const JsonField& step : processor["processors"].items()) {
      const std::vector<int> more = opening_of(step);
      ids.insert(ids.begin(), more.begin(), more.end());
    }
    return ids;
  }
  require_setting(processor["type"], "TemplateProcessing");
  const std::vector<JsonField> parts = processor["single"].items();
  if (parts.empty() || !parts.back()["Sequence"]) {
    throw InputError(processor.origin(), " puts a token after every text (add_eos_token), so no ",
                     "prompt could be continued. Save the tokenizer without that");
  }
  for (size_t i = 0; i + 1 < parts.size(); ++i) {
    const JsonField token = processor["special_tokens"][parts[i]["SpecialToken"]["id"].text()];
    for (const JsonField& id : token["ids"].items()) ids.push_back(id_in(id));
  }
  return ids;
}

AddedToken added_token(const std::string& content, bool special, const std::string& origin) {
  if (content.empty() || content.size() > longest_added_token) {
    throw InputError(origin, " has ", content.size(), " bytes, and a token needs from 1 to ",
                     with_commas(longest_added_token));
  }
  return {content, -1, special, !special};
}

// From its text alone, or from an object with "content" and flags.
AddedToken added_token(const JsonField& setting, bool special) {
  if (!setting.value().is_object()) return added_token(setting.text(), special, setting.origin());
  AddedToken token = added_token(setting["content"].text(),
                                 special || setting["special"].flag(false), setting.origin());
  token.normalized = setting["normalized"].flag(token.normalized);
  token.single_word = setting["single_word"].flag(false);
  token.lstrip = setting["lstrip"].flag(false);
  token.rstrip = setting["rstrip"].flag(false);
  return token;
}

std::string merges_text(const TokenizerFiles& files) {
  std::string lines;
  for (const Merge& merge : files.merges) {
    lines += concat(files.spellings[merge.left], ' ', files.spellings[merge.right], '\n');
  }
  return lines;
}

class Reader {
 public:
  Reader(const std::string& path, const std::string& model) : path_(path), vocabulary_(path) {
    const std::string name = fs::path(path).filename();
    if (name == "merges.txt" || name == "tokenizer.json") {
      folder_ = fs::path(path).has_parent_path() ? fs::path(path).parent_path() : ".";
    }
    model_ = model.empty() ? folder_ : model;
  }

  TokenizerFiles read() {
    read_vocabulary();
    read_roles();
    read_added_tokens();
    vocabulary_.check(files_.added, files_.ignore_merges);
    if (vocabulary_.lacks_a_byte()) require_setting(whole_["model"]["unk_token"], nullptr);
    read_opening();
    read_stops();
    read_chat_template();
    gather_files();
    files_.spellings = std::move(vocabulary_.spellings);
    files_.merges = std::move(vocabulary_.merges);
    return std::move(files_);
  }

 private:
  // A file of the folder, read once. One that is absent has no keys.
  JsonField file(const std::string& name) { return file(folder_, name); }
  JsonField file(const std::string& folder, const std::string& name) {
    const std::string path = folder + "/" + name;
    if (folder.empty()) return {Json::object(), path};
    if (!parsed_.count(path)) parsed_.emplace(path, read_settings(path));
    return parsed_.at(path);
  }
  JsonField config() { return file("tokenizer_config.json"); }
  static bool has(const std::string& folder, const std::string& name) {
    return !folder.empty() && path_exists(folder + "/" + name);
  }

  void read_vocabulary() {
    const auto add_tokens = [&](const JsonField& ids) {
      for (const auto& [spelling, id] : ids.members()) vocabulary_.add_token(spelling, id_in(id));
    };
    require_setting(config()["add_prefix_space"], false);
    const std::string text = read_text(path_);
    const size_t start = text.find_first_not_of(" \t\n");
    if (!ends_with(path_, ".json") && (start == text.npos || text[start] != '{')) {
      const JsonField kind = config()["tokenizer_class"];  // which alone says how text is cut
      if (kind.value() == "Qwen2Tokenizer" || kind.value() == "Qwen2TokenizerFast") {
        files_.pre_tokenizer = PreTokenizer::of_qwen();
      } else if (kind.value() != "GPT2TokenizerFast") {
        require_setting(kind, "GPT2Tokenizer");
      }
      if (!has(folder_, "vocab.json")) return vocabulary_.number_by_merges(text);
      add_tokens(file("vocab.json"));
      return vocabulary_.add_merges(text);
    }

    whole_ = parse_json(text, path_);
    if (whole_["model"].value().is_object()) require_byte_pairs(whole_);
    if (!whole_["pre_tokenizer"].value().is_object()) {
      throw InputError(path_, " is not a tokenizer.json of GPT-2's kind. Name that, or merges.txt");
    }
    files_.pre_tokenizer = PreTokenizer(whole_);
    files_.ignore_merges = whole_["model"]["ignore_merges"].flag();
    add_tokens(whole_["model"]["vocab"]);
    for (const JsonField& merge : whole_["model"]["merges"].items()) {  // "a b", or ["a", "b"]
      if (merge.value().is_string()) {
        vocabulary_.add_merge(merge.text());
      } else {
        const std::vector<JsonField> pair = merge.items();
        if (pair.size() != 2) merge.refuse("two tokens");
        vocabulary_.add_merge(pair[0].text(), pair[1].text());
      }
    }
    files_.passed_on["tokenizer.json"] = text;
  }

  // A file that lists the added tokens in full makes the two older files count for nothing.
  bool older_files_count() { return !config()["added_tokens_decoder"]; }

  JsonField role(const std::string& key) {
    if (!older_files_count()) return config()[key];
    const JsonField older = file("special_tokens_map.json");
    return older.value().contains(key) ? older[key] : config()[key];
  }

  // The special tokens that have a role, such as "eos_token", and then those that have none.
  void read_roles() {
    const auto name = [&](const JsonField& token) {
      if (token) named_.push_back(added_token(token, true));
    };
    for (const char* key : roles) {
      const bool usual = plain_config().contains(key) && !config().value().contains(key);
      if (role(key)) {
        name(role(key));
      } else if (usual && knows(std::string(end_of_text_mark))) {
        named_.push_back(added_token(std::string(end_of_text_mark), true, path_));
      } else {
        continue;
      }
      files_.roles[key] = named_.back().content;
    }
    for (const auto& [key, token] : config().members()) {  // such as "image_token"
      const bool known = std::find(std::begin(roles), std::end(roles), key) != std::end(roles);
      if (!known && ends_with(key, "_token") && token.value().is_string()) {
        name(token);
        files_.roles[key] = token.text();
      }
    }
    for (const char* key : {"extra_special_tokens", "additional_special_tokens"}) {
      if (!role(key).value().is_object()) {
        for (const JsonField& token : role(key).items())
          unnamed_.push_back(added_token(token, true));
      } else {
        for (const auto& member : role(key).members()) name(member.second);
      }
    }
  }

  // By id. Where two files have the same id, the later one here wins.
  const std::map<int, AddedToken>& listed() {
    if (listed_) return *listed_;
    std::map<int, AddedToken>& tokens = listed_.emplace();
    if (older_files_count()) {
      for (const auto& [content, id] : file("added_tokens.json").members()) {
        tokens[id_in(id)] = added_token(content, false, id.origin());
      }
    }
    for (const JsonField& token : whole_["added_tokens"].items()) {
      tokens[id_in(token["id"])] = added_token(token, false);
      flagged_.insert(id_in(token["id"]));
    }
    for (const auto& [key, token] : config()["added_tokens_decoder"].members()) {
      const Json number = Json::parse(key.substr(0, 20), nullptr, false);
      const Json id = number.is_number() ? number : Json(key);
      const int at = id_in({id, token.origin() + " as a key"});
      tokens[at] = added_token(token, false);
      flagged_.insert(at);
    }
    return tokens;
  }

  bool knows(const std::string& content) {
    const auto same = [&](const auto& entry) { return entry.second.content == content; };
    return vocabulary_.id_of(content) >= 0 || std::any_of(listed().begin(), listed().end(), same);
  }

  // A token that the vocabulary has keeps its id. Each of the others gets the next.
  void read_added_tokens() {
    size_ = static_cast<int>(vocabulary_.spellings.size());
    const auto add = [&](AddedToken token) -> AddedToken& {
      const auto [place, fresh] = place_of_.emplace(token.content, files_.added.size());
      if (!fresh) return files_.added[place->second];
      token.id = vocabulary_.id_of(token.content);
      if (token.id < 0) token.id = size_++;
      if (size_ > largest_vocabulary) throw InputError(path_, " has too many tokens");
      return files_.added.emplace_back(std::move(token));
    };
    for (const auto& [id, token] : listed()) {
      if (const int ours = add(token).id; ours != id) {
        throw InputError("the added token \"", excerpt(token.content), "\" of ", path_,
                         " is listed with the id ", id, ", but the vocabulary gives it ", ours,
                         ". Do the tokenizer's files belong together?");
      }
    }
    for (const std::vector<AddedToken>* tokens : {&named_, &unnamed_}) {
      for (const AddedToken& token : *tokens) {
        const bool bare = place_of_.count(token.content) && !flagged_.count(add(token).id);
        AddedToken& added = add(token);
        if (bare && !added.special) added.normalized = false;  // added_tokens.json has no flags
        if (bare || tokens == &named_) added.special = true;
      }
    }
  }

  int id_of_role(const std::string& key) {
    return files_.roles.count(key) ? files_.added[place_of_.at(files_.roles[key])].id : -1;
  }

  void read_opening() {
    if (whole_) {
      files_.opening = opening_of(whole_["post_processor"]);
    } else {
      require_setting(config()["add_eos_token"], false);
      const int start = id_of_role("bos_token");
      if (config()["add_bos_token"].flag(false) && start >= 0) files_.opening = {start};
    }
  }

  void read_stops() {
    const JsonField sizes = file(model_, "config.json");
    const bool own = has(model_, "generation_config.json");
    const JsonField generation = own ? file(model_, "generation_config.json") : sizes;
    const JsonField rows = sizes["vocab_size"];
    if (rows.value().is_number() && rows.value() < size_) files_.model_vocabulary = id_in(rows);

    const int usable = files_.model_vocabulary.value_or(size_);
    const auto expect_token = [&](int id, const std::string& origin) {
      if (id < usable) return;
      throw InputError(origin, " is ", id, ", but the tokenizer and the model have only ",
                       with_commas(usable), " tokens in common. Do they belong together?");
    };
    for (const int id : files_.opening) expect_token(id, "the start token of " + path_);

    // An id that the model cannot write is a default left over from GPT-2, and stops nothing.
    const JsonField ends = generation["eos_token_id"];
    std::vector<int>& stops = files_.stops;
    for (const JsonField& end :
         ends && !ends.value().is_array() ? std::vector{ends} : ends.items()) {
      if (!end.value().is_number()) end.refuse("a token's id");
      if (end.value() < 0 || (rows.value().is_number() && end.value() >= rows.value())) continue;
      expect_token(id_in(end), end.origin());
      stops.push_back(id_in(end));
    }
    const int named = id_of_role("eos_token");
    if (!own && !sizes.value().contains("eos_token_id") && named >= 0) stops = {named};

    // Training must teach the model a token at which sampling stops.
    const bool agreed = stops.empty() || std::count(stops.begin(), stops.end(), named) > 0;
    files_.end_of_text = agreed ? named : stops[0];
    if (files_.end_of_text < 0) {
      throw InputError(path_, " lacks ", end_of_text_mark, ", and no other token ends a text. ",
                       "Name one as \"eos_token\" in a tokenizer_config.json beside it");
    }
    expect_token(files_.end_of_text, "the end token of " + path_);

    const JsonField start = generation["bos_token_id"];
    const bool valid = start.value().is_number() && start.value() >= 0 && start.value() < usable;
    files_.empty_prompt = valid ? id_in(start) : files_.end_of_text;

    // Saved without the model, the tokenizer must still know its end.
    if (!own && agreed) return;
    const Json ids = {{"bos_token_id", files_.empty_prompt}, {"eos_token_id", ends.value()}};
    files_.passed_on["generation_config.json"] =
        file_text(own ? fit_to_pass_on(generation.value()) : ids);
  }

  // Of several templates, the one named "default" is for a conversation without tools.
  void read_chat_template() {
    const JsonField listed = config()["chat_template"];
    if (has(folder_, "chat_template.jinja")) {
      files_.chat_template = read_text(folder_ + "/chat_template.jinja");
    } else if (listed.value().is_array()) {
      for (const JsonField& each : listed.items()) {
        if (each["name"].value() == "default") files_.chat_template = each["template"].text();
      }
    } else if (listed) {
      files_.chat_template = listed.text();
    }
  }

  void gather_files() {
    if (has(folder_, "special_tokens_map.json")) {
      files_.passed_on["special_tokens_map.json"] =
          file_text(fit_to_pass_on(file("special_tokens_map.json").value()));
    }
    if (has(folder_, "added_tokens.json")) {
      files_.passed_on["added_tokens.json"] = file_text(file("added_tokens.json").value());
    }

    Json settings = fit_to_pass_on(config().value());
    if (!settings.contains("tokenizer_class") && knows(std::string(end_of_text_mark))) {
      const Json plain = plain_config();
      settings.insert(plain.begin(), plain.end());  // only the keys that it lacks
    }

    // Several templates come in a folder of their own. We save them as a list, the other way.
    Json templates = Json::array();
    if (has(folder_, "additional_chat_templates")) {
      const fs::path folder = folder_ + "/additional_chat_templates";
      for (const std::string& name : names_in(folder)) {
        const fs::path path = folder / name;
        if (path.extension() != ".jinja") continue;
        templates.push_back({{"name", path.stem().string()}, {"template", read_text(path)}});
      }
    }
    if (has(folder_, "chat_template.jinja")) {
      const std::string& text = files_.chat_template;
      if (templates.empty()) {
        files_.passed_on["chat_template.jinja"] = text;
      } else {
        templates.push_back({{"name", "default"}, {"template", text}});
      }
    }
    if (!templates.empty()) settings["chat_template"] = templates;
    files_.passed_on["tokenizer_config.json"] = file_text(settings);
  }

  std::string path_, folder_, model_;  // the two folders are empty for a file that stands alone
  std::map<std::string, JsonField> parsed_;
  JsonField whole_{Json(), ""};  // null unless it is a tokenizer.json
  Vocabulary vocabulary_;
  int size_ = 0;  // of the vocabulary with the added tokens
  std::optional<std::map<int, AddedToken>> listed_;
  std::set<int> flagged_;
  std::vector<AddedToken> named_, unnamed_;
  std::unordered_map<std::string, size_t> place_of_;  // in files_.added, by content
  TokenizerFiles files_;
};

}  // namespace

TokenizerFiles TokenizerFiles::read(const std::string& path, const std::string& model) {
  if (std::error_code ignored; fs::is_directory(path, ignored)) {
    settle_folder(path);
    if (!has_bpe(path)) throw InputError(path, " has neither merges.txt nor tokenizer.json");
    const std::string whole = path + "/tokenizer.json";
    return Reader(path_exists(whole) ? whole : path + "/merges.txt", model).read();
  }

  // A tokenizer.json with the same merges may be the only file that lists the added tokens.
  const std::string whole = fs::path(path).replace_filename("tokenizer.json");
  if (fs::path(path).filename() == "merges.txt" && path_exists(whole)) {
    TokenizerFiles files = Reader(whole, model).read();
    std::vector<std::string> lines = split(read_text(path), '\n');
    if (!lines.empty() && starts_with(lines[0], "#version")) lines.erase(lines.begin());
    if (lines == split(merges_text(files), '\n')) return files;
  }
  return Reader(path, model).read();
}

TokenizerFiles TokenizerFiles::of(const std::vector<std::string>& tokens,
                                  std::vector<Merge> merges) {
  TokenizerFiles files;
  for (const std::string& token : tokens) files.spellings.push_back(spell(token));
  files.merges = std::move(merges);
  files.end_of_text = files.empty_prompt = static_cast<int>(tokens.size());
  files.stops = {files.end_of_text};
  files.added = {{files.spellings.emplace_back(end_of_text_mark), files.end_of_text, true}};
  files.passed_on["tokenizer_config.json"] = file_text(plain_config());
  return files;
}

void TokenizerFiles::write(const std::string& folder) const {
  Json ids;
  for (size_t id = 0; id < spellings.size(); ++id) ids[spellings[id]] = id;
  write_file(folder + "/vocab.json", file_text(ids, -1));
  write_file(folder + "/merges.txt", "#version: 0.2\n" + merges_text(*this));
  for (const auto& [name, text] : passed_on) write_file(concat(folder, '/', name), text);
}

}  // namespace pop
