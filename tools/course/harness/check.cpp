#include "tools/course/harness/check.hpp"

#include <algorithm>

#include "common/compare.hpp"

namespace pop::course {
namespace {

std::vector<double> read_back(Tensor tensor) {
  if (tensor.type == Type::i32) {
    const std::vector<int> values = download_ints(tensor);
    return {values.begin(), values.end()};
  }
  const std::vector<float> values = download(tensor);
  return {values.begin(), values.end()};
}

}  // namespace

Trial::Trial(Context& context, Random random, std::function<void(const Job&)> perform)
    : context_(context), random_(random), perform_(std::move(perform)) {}

Value& Trial::add(const std::string& name, Shape shape) {
  Value& value = values_.emplace_back();
  value.name = name;
  value.shape = shape;
  return value;
}

Tensor Trial::keep(const std::string& name, Value::Role role, Buffer buffer) {
  Value& value = add(name, buffer.shape);
  value.role = role;
  value.exact = buffer.type == Type::i32;
  value.buffer = std::move(buffer);
  return value.buffer;
}

Tensor Trial::input(const std::string& name, Shape shape, float low, float high) {
  return input(name, shape, Type::f32, low, high);
}

Tensor Trial::input(const std::string& name, Shape shape, const std::vector<float>& values) {
  return input(name, shape, Type::f32, values);
}

Tensor Trial::input(const std::string& name, Shape shape, Type type, float low, float high) {
  if (!filled_) return keep(name, Value::input, Buffer(context_, name, shape, type));
  return input(name, shape, type, next_random().uniforms(shape.count(), low, high));
}

Tensor Trial::input(const std::string& name, Shape shape, Type type,
                    const std::vector<float>& values) {
  Buffer buffer(context_, name, shape, type);
  copy(buffer, type == Type::f32 ? view(values) : Tensor(upload(Context(), values, shape, type)));
  return keep(name, Value::input, std::move(buffer));
}

Tensor Trial::ids(const std::string& name, Shape shape, int limit) {
  return ids(name, shape, next_random().integers(shape.count(), limit));
}

Tensor Trial::ids(const std::string& name, Shape shape, const std::vector<int>& values) {
  Buffer buffer(context_, name, shape, Type::i32);
  copy(buffer, view(values));
  return keep(name, Value::input, std::move(buffer));
}

Tensor Trial::output(const std::string& name, Shape shape, Type type) {
  Buffer buffer(context_, name, shape, type);
  if (filled_) poison(buffer);
  return keep(name, Value::output, std::move(buffer));
}

Tensor Trial::updated(const std::string& name, Shape shape, float low, float high) {
  const Tensor tensor = input(name, shape, low, high);
  values_.back().role = Value::updated;
  return tensor;
}

Tensor Trial::updated(const std::string& name, Shape shape, const std::vector<float>& values) {
  return updated(name, shape, Type::f32, values);
}

Tensor Trial::updated(const std::string& name, Shape shape, Type type,
                      const std::vector<float>& values) {
  const Tensor tensor = input(name, shape, type, values);
  values_.back().role = Value::updated;
  return tensor;
}

void Trial::result(const std::string& name, const std::vector<float>& values) {
  add(name, {static_cast<int64_t>(values.size())}).after.assign(values.begin(), values.end());
}

void Trial::result(const std::string& name, const std::vector<int>& values) {
  Value& value = add(name, {static_cast<int64_t>(values.size())});
  value.after.assign(values.begin(), values.end());
  value.exact = true;
}

void Trial::result(const std::string& name, const std::string& text) { add(name, {}).text = text; }

double Trial::tolerance_of(const Value& value) const {
  if (exact_) return 0;
  return std::max(tolerance(rounding_, terms_), tolerance(value.buffer.type, terms_));
}

void Trial::note_before() {
  for (Value& value : values_) {
    if (value.buffer) value.before = read_back(value.buffer);
  }
}

void Trial::note_after() {
  for (Value& value : values_) {
    if (value.buffer) value.after = read_back(value.buffer);
  }
}

int Check::odd(int low, int high) {
  const int first = low | 1, choices = (high - first) / 2 + 1;
  expect(first <= high, "there is no odd number from ", low, " to ", high);
  return first + 2 * static_cast<int>(random_.stream("sizes").below(drawn_++, choices));
}

}  // namespace pop::course
