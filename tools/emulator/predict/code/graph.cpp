#include "tools/emulator/predict/code/graph.hpp"

#include <algorithm>
#include <numeric>

namespace pop_emulator::profiler {
namespace {

int64_t wrapped_product(int64_t a, int64_t b, int size) {
  return with_sign(static_cast<int64_t>(static_cast<uint64_t>(a) * b), std::max(size, 4));
}

}  // namespace

NodeId Graph::add(Role role, const Recipe& recipe, NodeId a, NodeId b, NodeId c) {
  Node node = origin;
  node.role = role;
  node.recipe = &recipe;
  node.registers = role == Role::compute;
  int count = 0;
  for (const NodeId input : {a, b, c}) {
    node.inputs[count++] = input;
    node.is_data |= nodes[input].is_data;
    node.from_memory |= nodes[input].from_memory;
    node.from_invalid |= nodes[input].from_invalid;
    node.newest_data = std::max(node.newest_data, nodes[input].newest_data);
  }
  const auto id = static_cast<NodeId>(nodes.size());
  if (role == Role::deed || recipe.flops > 0) {
    node.is_data = node.live = true;
    node.newest_data = id;
  }
  nodes.push_back(node);
  return id;
}

NodeId Graph::join(NodeId a, NodeId b) {
  return !a || !b || a == b ? std::max(a, b) : add(Role::alias, recipes::nothing, a, b);
}

uint32_t Graph::intern(const Form& form) {
  uint64_t key = form.half ? hash_of(form.half, form.low.hash(), form.high.hash()) : 0;
  for (int n = 0; n < form.count; ++n) key = hash_of(key, form.terms[n].node, form.terms[n].factor);
  if (key == 0) return 0;
  uint32_t& id = form_ids_[key];
  if (!id) {
    id = static_cast<uint32_t>(forms_.size());
    forms_.push_back(form);
  }
  return id;
}

Value Graph::value_of(NodeId node) {
  if (!node) return {};
  Form form;
  form.count = 1;
  form.terms[0] = {node, 1};
  form.node = node;
  return {intern(form), 0};
}

NodeId Graph::sole_node(Value value) {
  const Form& form = forms_[value.form];
  return value.offset == 0 && form.count == 1 && form.terms[0].factor == 1 ? form.node : 0;
}

NodeId Graph::base_of(Value address) {
  if (address.is_constant() || forms_[address.form].node) return forms_[address.form].node;
  const NodeId node = compute_sum(address.form);
  return forms_[address.form].node = node;
}

NodeId Graph::node_of(Value value) {
  if (value.offset == 0 || value.is_constant()) return base_of(value);
  const uint64_t key = value.hash();
  if (const NodeId known = computed_[key]) return known;
  const NodeId base = forms_[value.form].node;
  const bool takes_constant =
      !base || (nodes[base].recipe == &recipes::product && forms_[value.form].count == 1);
  const NodeId node =
      takes_constant ? compute_sum(value.form) : add(Role::compute, recipes::sum, base);
  return computed_[key] = node;
}

// The oldest terms come first, so what a loop does not change is computed once, before it.
NodeId Graph::compute_sum(uint32_t id) {
  Form form = forms_[id];
  if (form.half) {
    const NodeId low = node_of(form.low), high = node_of(form.high);
    return form.half < 4 ? add(Role::compute, recipes::logic, low, high)
                         : add(Role::alias, recipes::nothing, low, high);
  }
  uint64_t key = 0;
  for (int n = 0; n < form.count; ++n) key = hash_of(key, form.terms[n].node);
  const Form& similar = forms_[std::exchange(last_with_terms_[key], id)];
  int differences = 0;
  for (int n = 0; n < form.count; ++n)
    differences += similar.terms[n].factor != form.terms[n].factor;

  const Term last = form.terms[--form.count];
  const bool is_wide = form.size == 8 && form.count > 0;
  NodeId rest = differences == 1 && form.count > 1 ? similar.node : 0;
  if (!rest && form.count > 0) {
    int64_t common = 0;
    for (int n = 0; n < form.count; ++n)
      common = std::gcd(common, form.terms[n].factor % (int64_t{1} << 62));
    for (int n = 0; n < form.count && common; ++n) form.terms[n].factor /= common;
    form.size = 4;
    rest = base_of({intern(form), 0});
  }
  const Node term = nodes[last.node];
  const NodeId node =
      term.recipe == &recipes::product && !term.inputs[2] && last.factor == 1
          ? add(Role::compute, recipes::product, term.inputs[0], term.inputs[1], rest)
          : add(Role::compute, is_wide ? recipes::wide_sum : recipes::sum, rest, last.node);
  nodes[node].registers = is_wide ? 2 : 1;
  return node;
}

Value Graph::compute(const Recipe& recipe, uint64_t what, int size, Value a, Value b, Value c) {
  const uint64_t key = hash_of(hash_of(number_of(&recipe), what), a.hash(), b.hash(), c.hash());
  if (a.is_constant() && b.is_constant() && c.is_constant()) {
    return constant(static_cast<int64_t>(key % 251) + 1);  // some constant: none steers the path
  }
  NodeId node = computed_[key];
  if (!node) {
    const NodeId first = node_of(a), second = node_of(b), third = node_of(c);
    node = add(&recipe == &recipes::nothing ? Role::alias : Role::compute, recipe, first, second,
               third);
    nodes[node].registers *= (size + 3) / 4;
    computed_[key] = node;
  }
  return value_of(node);
}

Value Graph::parameter(uint64_t what) {
  uint32_t& node = computed_[hash_of(what, 1)];
  if (!node) {
    node = static_cast<NodeId>(nodes.size());
    nodes.emplace_back();
  }
  return value_of(node);
}

bool Graph::is_parameter(Value value) const {
  const Form& form = forms_[value.form];
  return form.count == 1 && form.terms[0].factor == 1 && !nodes[form.terms[0].node].is_data;
}

Value Graph::renamed(Value value) {
  if (const Form form = forms_[value.form]; form.half) {
    const Value low = renamed(form.low);
    return pair(low, renamed(form.high), form.half);
  }
  const NodeId old = node_of(value), node = add(Role::alias, recipes::nothing, old);
  nodes[node].live = true;
  nodes[node].guard = 0;
  nodes[node].registers = !old;
  return value_of(node);
}

Value Graph::flat(Value value) { return is_pair(value) ? value_of(node_of(value)) : value; }

Value Graph::sum(Value a, Value b, int size) {
  const int64_t offset = a.plus(b.offset).offset;
  a = flat(a);
  b = flat(b);
  if (a.is_constant() || b.is_constant()) return narrowed({a.form | b.form, offset}, size);
  while (forms_[a.form].count + forms_[b.form].count > most_terms) {
    Value& longer = forms_[a.form].count > forms_[b.form].count ? a : b;
    longer = value_of(base_of(longer));
  }
  Form form = forms_[a.form];
  form.node = 0;
  form.size = size;
  const Form& more = forms_[b.form];
  for (int n = 0; n < more.count; ++n) {
    const Term term = more.terms[n];
    Term* const end = form.terms + form.count;
    Term* const place =
        std::find_if(form.terms, end, [&](const Term& t) { return t.node >= term.node; });
    if (place == end || place->node != term.node) {
      // Not std::copy_backward, in which g++ 13 warns of array bounds.
      for (Term* later = end; later > place; --later) *later = later[-1];
      *place = term;
      ++form.count;
    } else if ((place->factor = constant(place->factor).plus(term.factor).offset) == 0) {
      std::copy(place + 1, end, place);
      --form.count;
    }
  }
  return narrowed({intern(form), offset}, size);
}

Value Graph::scaled(Value a, int64_t factor, int size) {
  a = flat(a);
  const int64_t offset = wrapped_product(a.offset, factor, size);
  if (a.is_constant() || factor == 0) return narrowed(constant(offset), size);
  Form form = forms_[a.form];
  form.node = 0;
  for (int n = 0; n < form.count; ++n)
    form.terms[n].factor = wrapped_product(form.terms[n].factor, factor, size);
  return {intern(form), offset};
}

// (x + 1) * n is x * n + n, so the trips of an unrolled loop share one multiplication.
Value Graph::product(Value a, Value b, int size) {
  if (a.is_constant()) return scaled(b, with_sign(a.offset, size), size);
  if (b.is_constant()) return scaled(a, with_sign(b.offset, size), size);
  for (Value* factor : {&a, &b}) {
    const bool is_product = nodes[sole_node({factor->form, 0})].recipe == &recipes::product;
    if (is_product) *factor = value_of(node_of(*factor));
  }
  if (a.form > b.form) std::swap(a, b);
  const Value x = {a.form, 0}, y = {b.form, 0};
  const Value both = compute(size == 8 ? recipes::wide_product : recipes::product, 0, size, x, y);
  return sum(sum(both, scaled(x, b.offset, size), size), scaled(b, a.offset, size), size);
}

bool Graph::is_multiple_of(Value a, int number) const {
  const Form& form = forms_[a.form];
  return std::all_of(form.terms, form.terms + form.count, [&](const Term& t) {
    return t.factor % 16 * nodes[t.node].multiple_of % number == 0;
  });
}

Value Graph::pair(Value low, Value high, int bytes) {
  if (low.is_constant() && high.is_constant() && (bytes < 8 || high.offset == 0)) {
    return bytes < 8 ? constant(narrowed(low, bytes).offset | static_cast<uint64_t>(high.offset)
                                                                  << 8 * bytes)
                     : low;
  }
  if (!low.is_constant() && sole_node(high) &&
      computed_[hash_of(low.hash(), bytes, 2)] == sole_node(high)) {
    return low;  // the two parts of one value
  }
  Form form;
  form.half = bytes;
  form.low = low;
  form.high = high;
  return {intern(form), 0};
}

// The lowest part of a value goes by the name of the whole.
Value Graph::part(Value whole, int offset, int size) {
  if (whole.is_constant()) {
    return offset >= 8
               ? Value{}
               : narrowed(constant(static_cast<uint64_t>(whole.offset) >> 8 * offset), size);
  }
  if (const int half = forms_[whole.form].half) {
    if (offset >= 2 * half) return {};
    if (offset >= half) return part(forms_[whole.form].high, offset - half, size);
    return offset + size <= half ? part(forms_[whole.form].low, offset, size) : whole;
  }
  if (offset == 0) return whole;
  const uint64_t key = hash_of(whole.hash(), offset, 2);
  NodeId node = computed_[key];
  if (!node) {
    node = add(Role::alias, recipes::nothing, node_of(whole));
    computed_[key] = node;
  }
  return value_of(node);
}

}  // namespace pop_emulator::profiler
