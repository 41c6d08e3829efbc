#include "03_training_loop/model.hpp"

#include <algorithm>

#include "common/random.hpp"

namespace pop {
namespace {

constexpr int64_t alignment = 128;  // every entry starts at a multiple of this

Tensor part(Tensor flat, int64_t offset, const Shape& shape) {
  return flat ? flat.slice(0, offset, shape.count()).reshaped(shape) : Tensor();
}

std::vector<float> initial_values(const Parameter& parameter, uint64_t seed) {
  Random random = Random(seed).stream("parameters");
  for (const unsigned char letter : parameter.name) random = random.stream(letter);
  const int64_t count = parameter.shape.count();
  const auto [kind, scale] = parameter.initialiser;
  if (kind == Initialiser::Kind::uniform) return random.uniforms(count, -scale, scale);
  if (kind == Initialiser::Kind::normal) return random.normals(count, scale);
  return std::vector<float>(count, scale);
}

}  // namespace

Tensor Parameter::stored(Tensor flat) const { return part(flat, offset, shape); }

const Parameter& Parameters::add(std::string name, Shape shape, Initialiser initialiser,
                                 Decay decay, int64_t padded_rows) {
  for (const Parameter& other : table_) expect(other.name != name, name, " is in the table twice");
  Shape padded = shape;
  if (padded_rows > shape.sizes[0]) padded.sizes[0] = padded_rows;
  table_.push_back({std::move(name), shape, initialiser, decay, padded, 0, {}, {}, {}});
  return table_.back();
}

const Parameter& Parameters::operator[](const std::string& name) const {
  const auto named = [&](const Parameter& parameter) { return parameter.name == name; };
  const auto found = std::find_if(table_.begin(), table_.end(), named);
  expect(found != table_.end(), "the model has no parameter ", name);
  return *found;
}

int64_t Parameters::count() const {
  int64_t count = 0;
  for (const Parameter& parameter : table_) count += parameter.shape.count();
  return count;
}

void Parameters::allocate(const Context& context, Arena& arena, bool with_gradients) {
  int64_t size = 0;
  for (const Decay decay : {Decay::yes, Decay::no}) {
    for (Parameter& parameter : table_) {
      if (parameter.decay != decay) continue;
      parameter.offset = size;
      size += (parameter.padded_shape.count() + alignment - 1) / alignment * alignment;
    }
    if (decay == Decay::yes) decaying = size;
  }

  const bool fp32 = context.type() == Type::f32;
  masters = arena.allocate("the weights", {size});
  values = fp32 ? masters : arena.allocate("the weights in 16 bits", {size}, context.type());
  gradients = with_gradients ? arena.allocate("the gradients", {size}) : Tensor();
  for (const Tensor& flat : {masters, values, gradients}) {
    if (flat.data) zero(flat);
  }
  for (Parameter& parameter : table_) {
    parameter.value = part(values, parameter.offset, parameter.padded_shape);
    parameter.master = part(masters, parameter.offset, parameter.padded_shape);
    parameter.gradient = part(gradients, parameter.offset, parameter.padded_shape);
  }
}

void Parameters::share(const Parameters& other) {
  expect(table_.size() == other.table_.size(), "only equal tables can share their memory");
  std::copy(other.table_.begin(), other.table_.end(), table_.begin());
  values = other.values, masters = other.masters, gradients = other.gradients;
  decaying = other.decaying;
}

void Parameters::initialise(uint64_t seed) {
  for (const Parameter& parameter : table_) {
    copy(parameter.stored(masters), view(initial_values(parameter, seed)));
  }
  publish();
}

}  // namespace pop
