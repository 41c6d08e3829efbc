// What the readers of a model's JSON files share.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "03_training_loop/files/excerpt.hpp"
#include "common/error.hpp"

namespace pop::huggingface {

using nlohmann::json;

// A value, and where it stands: tokenizer.json: "model": "vocab". A key that is absent gives null.
// Asking a value for what it is not throws an InputError that says where.
struct Setting {
  const json& value;
  std::string origin;

  explicit operator bool() const { return !value.is_null(); }
  Setting operator[](const std::string& key) const;
  std::vector<std::pair<std::string, Setting>> members() const;  // null has none
  std::vector<Setting> items() const;

  const std::string& text() const;
  bool flag(bool absent) const;
  int id() const;
  [[noreturn]] void refuse(const std::string& wanted) const;
};

json read_settings(const std::string& path);  // an object; an empty one if there is no such file

// Drops what belongs to the place where a file was written, and not to the model: paths, the
// library's version, and the names of Python files that were beside it.
json fit_to_pass_on(json settings);

}  // namespace pop::huggingface
