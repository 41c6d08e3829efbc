// JSON for settings and headers, on top of nlohmann/json. Every value remembers where it came
// from, so whatever is missing or wrong is an InputError that names the file and the key.
#pragma once

#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace pop {

class Json {
 public:
  static constexpr int max_depth = 64;
  static constexpr int64_t max_file_bytes = 100'000'000;

  Json();  // an empty object
  Json(const std::string& text);
  Json(const char* text) : Json(std::string(text)) {}
  template <class Number, class = std::enable_if_t<std::is_arithmetic_v<Number>>>
  Json(Number number) {
    using Wide = std::conditional_t<std::is_integral_v<Number>, int64_t, Number>;
    assign(std::conditional_t<std::is_same_v<Number, bool>, bool, Wide>(number));
  }
  static Json array(const std::vector<Json>& items);
  Json& set(const std::string& key, const Json& value);

  // Both refuse duplicate keys, and nesting deeper than max_depth.
  static Json parse(std::string_view text, const std::string& origin);
  static Json read(const std::string& path);
  std::string dump(int indent = -1) const;  // on one line by default

  bool has(const std::string& key) const;  // and its value is not null
  Json operator[](const std::string& key) const;
  std::vector<std::pair<std::string, Json>> members() const;
  std::vector<Json> items() const;

  explicit Json(const nlohmann::json& value);
  const nlohmann::json& value() const { return *value_; }

  bool is_text() const;
  std::string text() const;
  bool boolean() const;
  int64_t integer(int64_t low, int64_t high) const;
  double number(double low, double high) const;
  const std::string& origin() const { return origin_; }  // runs/a/config.json: "width"

 private:
  using Value = nlohmann::json;
  Json(std::shared_ptr<Value> value, std::string origin);
  [[noreturn]] void refuse(const std::string& wanted) const;
  void assign(bool value);
  void assign(int64_t value);
  void assign(float value);
  void assign(double value);

  std::shared_ptr<Value> value_;
  std::string origin_;
};

}  // namespace pop
