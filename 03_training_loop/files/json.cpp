#include "03_training_loop/files/json.hpp"

#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "01_embedding/text.hpp"
#include "01_embedding/text/utf8.hpp"
#include "03_training_loop/files/excerpt.hpp"
#include "common/error.hpp"

namespace pop {
namespace {

using nlohmann::json;

// Goes through a text without building anything, and refuses what the parser would let by.
class Inspector : public json::json_sax_t {
 public:
  Inspector(std::string_view text, const std::string& origin) : text_(text), origin_(origin) {}

  bool null() override { return true; }
  bool boolean(bool) override { return true; }
  bool number_integer(int64_t) override { return true; }
  bool number_unsigned(uint64_t) override { return true; }
  bool number_float(double, const std::string&) override { return true; }
  bool string(std::string&) override { return true; }
  bool binary(json::binary_t&) override { return true; }
  bool start_array(size_t) override { return enter(); }
  bool start_object(size_t) override { return enter(); }
  bool end_array() override { return leave(); }
  bool end_object() override { return leave(); }

  bool key(std::string& key) override {
    if (keys_.back().insert(key).second) return true;
    throw InputError(origin_, " has the key \"", excerpt(key), "\" twice");
  }

  bool parse_error(size_t position, const std::string&, const json::exception&) override {
    if (text_.find_first_not_of(" \t\r\n") == text_.npos) throw InputError(origin_, " is empty");
    if (position > text_.size()) throw InputError(origin_, " is not valid JSON: it ends too early");
    const size_t first = position - std::min<size_t>(position, 20);
    const Json around = utf8::mended(std::string(text_.substr(first, 30)));
    throw InputError(origin_, " is not valid JSON at byte ", position, ", near ", around.dump());
  }

 private:
  bool enter() {
    keys_.emplace_back();
    if (keys_.size() <= Json::max_depth) return true;
    throw InputError(origin_, " is nested more than ", Json::max_depth, " deep");
  }
  bool leave() {
    keys_.pop_back();
    return true;
  }

  std::string_view text_;
  const std::string& origin_;
  std::vector<std::set<std::string>> keys_;  // of each object that is open
};

}  // namespace

Json::Json() : value_(std::make_shared<json>(json::object())) {}
Json::Json(const std::string& text) : value_(std::make_shared<json>(text)) {}
Json::Json(const nlohmann::json& value) : value_(std::make_shared<json>(value)) {}
Json::Json(std::shared_ptr<Value> value, std::string origin)
    : value_(std::move(value)), origin_(std::move(origin)) {}

void Json::assign(bool value) { value_ = std::make_shared<json>(value); }
void Json::assign(int64_t value) { value_ = std::make_shared<json>(value); }
void Json::assign(double value) { value_ = std::make_shared<json>(value); }

// With the fewest digits that give the float back: 0.1, not 0.10000000149011612.
void Json::assign(float value) {
  for (int digits = 6;; ++digits) {
    char text[32];
    std::snprintf(text, sizeof text, "%.*g", digits, value);
    const double shorter = std::strtod(text, nullptr);
    if (static_cast<float>(shorter) == value || digits == 9) return assign(shorter);
  }
}

Json Json::array(const std::vector<Json>& items) {
  const auto list = std::make_shared<json>(json::array());
  for (const Json& item : items) list->push_back(*item.value_);
  return {list, ""};
}

Json& Json::set(const std::string& key, const Json& value) {
  if (value_.use_count() > 1) value_ = std::make_shared<json>(*value_);  // copies stay as they are
  (*value_)[key] = *value.value_;
  return *this;
}

Json Json::parse(std::string_view text, const std::string& origin) {
  Inspector inspector(text, origin);
  json::sax_parse(text, static_cast<json::json_sax_t*>(&inspector));
  return {std::make_shared<json>(json::parse(text)), origin};
}

Json Json::read(const std::string& path) {
  std::string text;
  for (TextReader reader(path); reader.read(text);) {
    if (text.size() > max_file_bytes) throw InputError(path, " is over 100 MB: too long for JSON");
  }
  return parse(text, path);
}

std::string Json::dump(int indent) const {
  return value_->dump(indent, ' ', false, json::error_handler_t::replace);
}

void Json::refuse(const std::string& wanted) const {
  throw InputError(origin_, " should be ", wanted, ", not ", excerpt(dump()));
}

bool Json::has(const std::string& key) const {
  if (!value_->is_object()) refuse("an object");
  return value_->contains(key) && !value_->at(key).is_null();
}

Json Json::operator[](const std::string& key) const {
  if (!has(key)) throw InputError(origin_, " lacks \"", key, '"');
  return {{value_, &value_->at(key)}, concat(origin_, ": \"", key, '"')};
}

std::vector<std::pair<std::string, Json>> Json::members() const {
  if (!value_->is_object()) refuse("an object");
  std::vector<std::pair<std::string, Json>> members;
  for (auto& [key, value] : value_->get_ref<json::object_t&>()) {
    members.emplace_back(key, Json({value_, &value}, concat(origin_, ": \"", excerpt(key), '"')));
  }
  return members;
}

std::vector<Json> Json::items() const {
  if (!value_->is_array()) refuse("a list");
  std::vector<Json> items;
  for (json& item : *value_) {
    items.push_back(Json({value_, &item}, concat(origin_, '[', items.size(), ']')));
  }
  return items;
}

bool Json::is_text() const { return value_->is_string(); }

std::string Json::text() const {
  if (!is_text()) refuse("text");
  return value_->get<std::string>();
}

bool Json::boolean() const {
  if (!value_->is_boolean()) refuse("true or false");
  return value_->get<bool>();
}

int64_t Json::integer(int64_t low, int64_t high) const {
  const bool huge = value_->is_number_unsigned() && value_->get<uint64_t>() > INT64_MAX;
  // Some programs write 512 as 512.0. Up to 2^53, such a number is exact.
  const double real = value_->is_number_float() ? value_->get<double>() : NAN;
  if ((value_->is_number_integer() && !huge) ||
      (real == std::trunc(real) && std::fabs(real) < 0x1p53)) {
    if (const auto value = value_->get<int64_t>(); value >= low && value <= high) return value;
  }
  refuse(concat("a whole number from ", with_commas(low), " to ", with_commas(high)));
}

double Json::number(double low, double high) const {
  if (value_->is_number()) {
    if (const auto value = value_->get<double>(); value >= low && value <= high) return value;
  }
  refuse(concat("a number from ", low, " to ", high));
}

}  // namespace pop
