#include "common/support/json.hpp"

#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "common/error.hpp"
#include "common/support/text.hpp"

namespace pop {

JsonField parse_json(std::string_view text, const std::string& origin) {
  // A first pass, which keeps nothing, refuses what the parser would let by.
  std::set<std::string> keys[deepest_json];  // of each object that is open
  const auto inspect = [&](int depth, Json::parse_event_t event, Json& parsed) {
    using Event = Json::parse_event_t;
    if (event == Event::object_start || event == Event::array_start) {
      if (depth == deepest_json) throw InputError(origin, " is nested more than ", depth, " deep");
      keys[depth].clear();
    }
    if (event != Event::key || keys[depth - 1].insert(parsed.get<std::string>()).second) {
      return false;
    }
    throw InputError(origin, " has the key ", excerpt(dumped(parsed)), " twice");
  };
  try {
    std::ignore = Json::parse(text, inspect);
    return {Json::parse(text), origin};
  } catch (const Json::parse_error& error) {
    if (text.find_first_not_of(" \t\r\n") == text.npos) throw InputError(origin, " is empty");
    if (error.byte > text.size()) throw InputError(origin, " is not valid JSON: it ends too early");
    const std::string around(text.substr(error.byte - std::min<size_t>(error.byte, 20), 30));
    throw InputError(origin, " is not valid JSON at byte ", error.byte, ", near ", dumped(around));
  } catch (const Json::out_of_range&) {
    throw InputError(origin, " has a number that is too large");
  }
}

JsonField read_json(const std::string& path) {
  std::string text;
  for (TextReader reader(path); reader.read(text);) {
    if (text.size() > longest_json) throw InputError(path, " is over 100 MB: too long for JSON");
  }
  return parse_json(text, path);
}

std::string dumped(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

std::string json_string(const std::string& text) { return dumped(text); }

double as_written(float value) {
  for (int digits = 6;; ++digits) {
    const double shorter = std::strtod(significant(value, digits).c_str(), nullptr);
    if (static_cast<float>(shorter) == value || digits == 9) return shorter;
  }
}

JsonField::JsonField(Json value, std::string origin)
    : value_(std::make_shared<Json>(std::move(value))), origin_(std::move(origin)) {}

JsonField::JsonField(const JsonField& whole, const Json& part, const std::string& step)
    : value_(whole.value_, &part), origin_(whole.origin_ + step) {}

JsonField::operator bool() const { return !value_->is_null(); }

void JsonField::refuse(const std::string& wanted) const {
  if (!*this) throw InputError(origin_, " is missing, and should be ", wanted);
  throw InputError(origin_, " should be ", wanted, ", not ", excerpt(dumped(*value_)));
}

JsonField JsonField::operator[](const std::string& key) const {
  static const Json absent;
  if (*this && !value_->is_object()) refuse("an object");
  return {*this, value_->contains(key) ? value_->at(key) : absent, ": \"" + excerpt(key) + '"'};
}

std::vector<std::pair<std::string, JsonField>> JsonField::members() const {
  if (*this && !value_->is_object()) refuse("an object");
  std::vector<std::pair<std::string, JsonField>> members;
  for (const auto& item : value_->items()) members.emplace_back(item.key(), (*this)[item.key()]);
  return members;
}

std::vector<JsonField> JsonField::items() const {
  if (*this && !value_->is_array()) refuse("a list");
  std::vector<JsonField> items;
  for (const Json& item : *value_) items.push_back({*this, item, concat('[', items.size(), ']')});
  return items;
}

std::string JsonField::text() const {
  if (!value_->is_string()) refuse("text");
  return value_->get<std::string>();
}

bool JsonField::flag(bool absent) const {
  if (*this && !value_->is_boolean()) refuse("true or false");
  return *this ? value_->get<bool>() : absent;
}

// Some programs write 512 as 512.0. Up to 2^53, such a number is exact.
int64_t JsonField::integer(int64_t low, int64_t high) const {
  const double real = value_->is_number() ? value_->get<double>() : NAN;
  if (real == std::trunc(real) && std::fabs(real) < 0x1p53) {
    if (const auto whole = static_cast<int64_t>(real); whole >= low && whole <= high) return whole;
  }
  refuse(concat("a whole number from ", with_commas(low), " to ", with_commas(high)));
}

double JsonField::number(double low, double high) const {
  const double real = value_->is_number() ? value_->get<double>() : NAN;
  if (real >= low && real <= high) return real;
  refuse(concat("a number from ", low, " to ", high));
}

}  // namespace pop
