#include "04_attention/attention.hpp"
#include "05_gpt_mini/transformer/transformer.hpp"

namespace pop {

const Tensor& Activations::add(std::string name, int64_t columns, Kind kind) {
  table.push_back({std::move(name), columns, kind, Tensor()});
  return table.back().tensor;
}

Tensor Activations::operator[](const std::string& name) const {
  for (const Entry& entry : table) {
    if (entry.name == name && entry.kind == values) return entry.tensor;
  }
  throw std::invalid_argument("the model has no activations named " + name);
}

void Activations::allocate(const Context& context, Arena& arena, const Workload& workload) {
  for (Entry& entry : table) entry.allocate(context, arena, workload);
}

void Activations::Entry::allocate(const Context& context, Arena& arena, const Workload& workload) {
  const auto [sequences, length, training] = workload;
  const Shape shape = kind == of_attention
                          ? attention_saved_shape(context, sequences, columns, length, length)
                          : Shape{sequences, length, columns};
  const Type type = kind == values || kind == gradients ? context.type() : Type::f32;
  const bool needed = training || kind == values || kind == statistics;
  tensor = needed ? arena.allocate("the activations of " + name, shape, type) : Tensor();
}

}  // namespace pop
