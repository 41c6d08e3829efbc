#include "05_gpt_mini/huggingface/settings_json.hpp"

#include <algorithm>
#include <filesystem>

#include "01_embedding/tokenizer.hpp"
#include "03_training_loop/files/json.hpp"

namespace pop::huggingface {
namespace {

bool is_path(const json& value) {
  if (value.is_array()) return std::any_of(value.begin(), value.end(), is_path);
  if (!value.is_string()) return false;
  const auto& text = value.get_ref<const std::string&>();
  const bool drive = text.find(":\\") == 1 || text.find(":/") == 1;
  return drive || starts_with(text, "~/") ||
         (starts_with(text, "/") && text.find('/', 2) != text.npos);
}

bool is_local(const std::string& key, const json& value) {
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

void Setting::refuse(const std::string& wanted) const {
  if (value.is_null()) throw InputError(origin, " is missing, and should be ", wanted);
  throw InputError(origin, " should be ", wanted, ", not ", excerpt(value.dump()));
}

Setting Setting::operator[](const std::string& key) const {
  static const json absent;
  if (*this && !value.is_object()) refuse("an object");
  return {value.contains(key) ? value.at(key) : absent, concat(origin, ": \"", excerpt(key), '"')};
}

std::vector<std::pair<std::string, Setting>> Setting::members() const {
  if (*this && !value.is_object()) refuse("an object");
  std::vector<std::pair<std::string, Setting>> members;
  for (const auto& member : value.items())
    members.emplace_back(member.key(), (*this)[member.key()]);
  return members;
}

std::vector<Setting> Setting::items() const {
  if (*this && !value.is_array()) refuse("a list");
  std::vector<Setting> items;
  for (const json& item : value) items.push_back({item, concat(origin, '[', items.size(), ']')});
  return items;
}

const std::string& Setting::text() const {
  if (!value.is_string()) refuse("text");
  return value.get_ref<const std::string&>();
}

bool Setting::flag(bool absent) const {
  if (*this && !value.is_boolean()) refuse("true or false");
  return *this ? value.get<bool>() : absent;
}

int Setting::id() const {
  const double number = value.is_number() ? value.get<double>() : -1;
  if (number < 0 || number >= largest_vocabulary || number != static_cast<int>(number)) {
    refuse(concat("a whole number from 0 to ", with_commas(largest_vocabulary - 1)));
  }
  return static_cast<int>(number);
}

json read_settings(const std::string& path) {
  if (!std::filesystem::exists(std::filesystem::symlink_status(path))) return json::object();
  json settings = Json::read(path).value();
  if (!settings.is_object()) throw InputError(path, " should be a JSON object, in { }");
  return settings;
}

json fit_to_pass_on(json settings) {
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

}  // namespace pop::huggingface
