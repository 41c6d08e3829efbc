// vocabulary.json: {"kind": "char" or "word", "tokens": [the tokens in order of id], "version": 1}
#include <nlohmann/json.hpp>
#include <unordered_set>

#include "01_embedding/tokenizers/vocabulary.hpp"
#include "common/error.hpp"
#include "common/support/text.hpp"

namespace pop {
namespace {

using Json = nlohmann::json;
constexpr int format_version = 1;

std::string path_in(const std::string& folder) { return folder + "/vocabulary.json"; }

}  // namespace

void Vocabulary::save(const std::string& folder) const {
  const Json file{{"kind", kind()}, {"tokens", tokens_}, {"version", format_version}};
  write_file(path_in(folder), file.dump(1) + "\n");
}

bool has_vocabulary(const std::string& folder) { return path_exists(path_in(folder)); }

std::unique_ptr<Tokenizer> load_vocabulary(const std::string& folder) {
  const std::string path = path_in(folder);
  const auto damaged = [&](const std::string& how) {
    return InputError(path, " is damaged: ", how, ". Copy the checkpoint again");
  };
  const auto shallow = [&](int depth, Json::parse_event_t, Json&) {
    if (depth > 2) throw damaged("it is nested too deeply");
    return true;
  };

  std::string kind;
  std::vector<std::string> tokens;
  try {
    const Json file = Json::parse(read_text(path), shallow);
    if (file.at("version") != format_version) {
      throw InputError(path, " is in another version of the format. Update the course");
    }
    file.at("kind").get_to(kind);
    file.at("tokens").get_to(tokens);
  } catch (const Json::parse_error& error) {
    throw damaged(concat("it stops being JSON at byte ", error.byte));
  } catch (const Json::exception&) {
    throw damaged("it should have a version, a kind and a list of tokens");
  }

  if (kind != "char" && kind != "word") throw damaged("its kind is neither char nor word");
  if (tokens.size() < 2 || tokens[1] != "\n") throw damaged("id 1 is not the line end");
  std::unordered_set<std::string_view> seen{""};
  for (size_t id = 0; id < tokens.size(); ++id) {
    if (!seen.insert(tokens[id]).second) throw damaged(concat("id ", id, " is empty or a repeat"));
  }
  return std::make_unique<Vocabulary>(kind == "word" ? Unit::word : Unit::character, tokens);
}

}  // namespace pop
