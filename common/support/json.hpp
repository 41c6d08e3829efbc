// JSON is nlohmann/json's. This adds limits for files from elsewhere, and errors that name the file
// and the key. Only a file that builds values needs <nlohmann/json.hpp>, which is slow to compile.
#pragma once

#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace pop {

using Json = nlohmann::json;

constexpr int deepest_json = 64;
constexpr size_t longest_json = 100'000'000;  // in bytes

// A value, and where it stands: tokenizer.json: "model": "vocab". A key that is absent gives null.
// Asking a value for what it is not throws an InputError that says where.
class JsonField {
 public:
  JsonField(Json value, std::string origin);

  const Json& value() const { return *value_; }
  const std::string& origin() const { return origin_; }

  explicit operator bool() const;  // whether it is not null
  JsonField operator[](const std::string& key) const;
  std::vector<std::pair<std::string, JsonField>> members() const;  // null has none
  std::vector<JsonField> items() const;

  std::string text() const;
  bool flag(bool absent = false) const;
  int64_t integer(int64_t low, int64_t high) const;
  double number(double low, double high) const;
  [[noreturn]] void refuse(const std::string& wanted) const;

 private:
  JsonField(const JsonField& whole, const Json& part, const std::string& step);

  std::shared_ptr<const Json> value_;
  std::string origin_;
};

// Both also refuse an object that has the same key twice.
JsonField parse_json(std::string_view text, const std::string& origin);
JsonField read_json(const std::string& path);

std::string dumped(const Json& value, int indent = -1);  // with U+FFFD for what is not UTF-8
std::string json_string(const std::string& text);        // the same, of a text
double as_written(float value);                          // 0.1, and not 0.10000000149011612

}  // namespace pop
