// The values of a thread, as an optimiser sees them. An integer is kept as a sum, such as
// a + 4 * i + 16, and becomes instructions only when something needs it. Equal values are one node.
#pragma once

#include "tools/emulator/predict/code/path.hpp"

namespace pop_emulator::profiler {

struct Value {
  uint32_t form = 0;  // the terms of the sum; 0 for a constant
  int64_t offset = 0;

  bool is_constant() const { return form == 0; }
  bool operator==(const Value& other) const { return form == other.form && offset == other.offset; }
  uint64_t hash() const { return hash_of(form, offset); }
  Value plus(int64_t more) const {
    return {form, static_cast<int64_t>(static_cast<uint64_t>(offset) + more)};
  }
};

inline Value constant(int64_t number) { return {0, number}; }

class Graph {
 public:
  NodeId add(Role role, const Recipe& recipe, NodeId a = 0, NodeId b = 0, NodeId c = 0);
  NodeId join(NodeId a, NodeId b);  // there once both are
  Node& operator[](NodeId id) { return nodes[id]; }

  Value value_of(NodeId node);
  NodeId node_of(Value value);    // 0 for a constant
  NodeId base_of(Value address);  // a constant offset costs a load or a store nothing
  NodeId sole_node(Value value);  // 0 unless the value is just one node
  void keep(Value value) { nodes[node_of(value)].live = true; }

  // `what` tells operations apart that have the same recipe.
  Value compute(const Recipe& recipe, uint64_t what, int size, Value a, Value b = {}, Value c = {});
  Value parameter(uint64_t what);  // known before the kernel starts, and in no register
  Value renamed(Value value);      // the same, but the compiler no longer knows what it is
  bool is_parameter(Value value) const;

  Value sum(Value a, Value b, int size);
  Value scaled(Value a, int64_t factor, int size);
  Value product(Value a, Value b, int size);
  bool is_multiple_of(Value a, int number) const;  // its constant aside

  // A register may hold a struct.
  Value pair(Value low, Value high, int bytes_of_each);
  Value part(Value whole, int offset, int size);
  bool is_pair(Value value) const { return forms_[value.form].half > 0; }

  std::vector<Node> nodes = {{}};
  Node origin;  // new nodes get its site, pc, weight and guard

 private:
  static constexpr int most_terms = 6;
  struct Term {
    NodeId node;
    int64_t factor;
  };
  struct Form {
    int count = 0, size = 4, half = 0;
    Term terms[most_terms + 1] = {};  // the oldest first
    Value low = {}, high = {};        // of a pair
    NodeId node = 0;                  // once it has been computed
  };

  uint32_t intern(const Form& form);
  Value flat(Value value);
  NodeId compute_sum(uint32_t form);

  std::vector<Form> forms_ = {{}};
  Table form_ids_, computed_, last_with_terms_;
};

// Cuts a value down to so many bytes.
inline Value narrowed(Value value, int size) {
  if (size >= 8) return value;
  if (!value.is_constant()) return {value.form, static_cast<int32_t>(value.offset)};
  return constant(value.offset & ((int64_t{1} << 8 * size) - 1));
}

inline int64_t with_sign(int64_t number, int size) {
  const int unused = size >= 8 ? 0 : 64 - 8 * size;
  return static_cast<int64_t>(static_cast<uint64_t>(number) << unused) >> unused;
}

}  // namespace pop_emulator::profiler
