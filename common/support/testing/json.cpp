// The parts of testing.hpp that read JSON.
#include <nlohmann/json.hpp>

#include "common/support/testing/testing.hpp"

namespace pop::testing {
namespace {

nlohmann::json value_at(const Finished& run, const std::string& path) {
  const auto json = nlohmann::json::parse(run.out, nullptr, false);
  const nlohmann::json::json_pointer pointer("/" + path);
  expect(json.is_object() && json.contains(pointer), "no '", path, "' in: ", run.out, run.err);
  return json.at(pointer);
}

}  // namespace

Golden::Golden(const std::string& stage, const std::string& name) {
  const auto json = nlohmann::json::parse(
      file_bytes(source_path(concat(stage, "/tests/golden/", name, ".json"))));
  for (const auto& item : json.items()) {
    Array array{item.key(), {}, item.value().at("values").get<std::vector<float>>()};
    for (const int64_t size : item.value().at("shape"))
      array.shape.sizes[array.shape.rank++] = size;
    arrays_.push_back(std::move(array));
  }
}

const Golden::Array& Golden::find(const std::string& name) const {
  for (const Array& array : arrays_) {
    if (array.name == name) return array;
  }
  throw std::invalid_argument("the golden file has no array named " + name);
}

const std::vector<float>& Golden::floats(const std::string& name) const {
  return find(name).values;
}
Shape Golden::shape(const std::string& name) const { return find(name).shape; }

std::vector<int> Golden::ints(const std::string& name) const {
  return {floats(name).begin(), floats(name).end()};
}

Buffer Golden::upload(const Context& context, const std::string& name, Type type) const {
  if (type == Type::i32) return pop::upload(context, ints(name), shape(name));
  return pop::upload(context, floats(name), shape(name), type);
}

double Finished::number(const std::string& path) const {
  const nlohmann::json value = value_at(*this, path);
  if (value.is_array()) return static_cast<double>(value.size());
  return value.is_boolean() ? static_cast<double>(value.get<bool>()) : value.get<double>();
}

std::string Finished::text(const std::string& path) const {
  return value_at(*this, path).get<std::string>();
}

}  // namespace pop::testing
