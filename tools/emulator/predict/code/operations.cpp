#include "tools/emulator/predict/code/operations.hpp"

#include <utility>

namespace pop_emulator::profiler {
namespace {

// An own recipe marks a value that is 0 or 1.
constexpr Recipe comparison = recipes::logic, wide_comparison = recipes::wide_logic;

bool is_predicate(Graph& graph, Value value) {
  const Recipe* const recipe = graph[graph.sole_node(value)].recipe;
  return recipe == &comparison || recipe == &wide_comparison || recipe == &recipes::compare64;
}

Value folded(Action action, int size, int64_t a, int64_t b) {
  const int count = static_cast<int>(b) & (size == 8 ? 63 : 31);
  const int64_t dividend = with_sign(a, size), divisor = with_sign(b, size);
  const bool divides = divisor != 0 && divisor != -1;
  switch (action) {
    case Action::bit_and: return constant(a & b);
    case Action::bit_or: return constant(a | b);
    case Action::bit_xor: return constant(a ^ b);
    case Action::and_not: return constant(a & ~b);
    case Action::shift_right: return constant(static_cast<uint64_t>(a) >> count);
    case Action::shift_signed: return constant(dividend >> count);
    case Action::divide: return constant(divides ? dividend / divisor : 0);
    case Action::remainder: return constant(divides ? dividend % divisor : 0);
    case Action::multiply_high:
      return constant(static_cast<int64_t>(__int128_t{a} * b >> 8 * size));
    default: return constant(static_cast<int64_t>(hash_of(a, b) % 32));
  }
}

bool is_sign_mask(int64_t mask) {
  const auto bits = static_cast<uint64_t>(mask);
  return bits == 0x80000000 || bits == 0x7fffffff || bits == 0x8000000080000000 ||
         bits == 0x7fffffff7fffffff || bits << 1 == 0 || ~bits << 1 == 0;
}

const Recipe& logic_on(int size) { return size == 8 ? recipes::wide_logic : recipes::logic; }

Value bitwise(Graph& graph, Action action, int size, Value a, Value b) {
  if (a.is_constant() && action != Action::and_not) std::swap(a, b);
  if (a == b) return action == Action::bit_and || action == Action::bit_or ? a : Value{};
  if (b.is_constant()) {
    if (b.offset == 0) return action == Action::bit_and ? Value{} : a;
    const bool keeps_all = with_sign(b.offset, size) == -1 || b.offset == 0xffffffff;
    if (action == Action::bit_and && keeps_all) return a;
    if (is_predicate(graph, a)) return a;
    const bool is_float = graph[graph.sole_node(a)].recipe->flops > 0 || size == 8;
    if (is_float && is_sign_mask(b.offset)) return graph.compute(recipes::nothing, 0, size, a, b);
  }
  const bool of_predicates = is_predicate(graph, a) && is_predicate(graph, b);
  const Recipe& recipe = of_predicates ? comparison : logic_on(size);
  const Value result = graph.compute(recipe, static_cast<int>(action), size, a, b);
  if (action == Action::bit_and && b.is_constant()) {
    graph[graph.sole_node(result)].multiple_of = 1 << __builtin_ctzll(b.offset | 16);
  }
  return result;
}

Value quotient(Graph& graph, int size, Value a, Value b) {
  if (b.is_constant()) {
    const bool by_shift = (b.offset & (b.offset - 1)) == 0;
    return graph.compute(by_shift ? recipes::wide_logic : recipes::by_constant, 1, 4, a, b);
  }
  if (size == 8) return graph.compute(recipes::wide_quotient, 0, size, a, b);
  return graph.compute(recipes::quotient, 0, size, a, b,
                       graph.compute(recipes::reciprocal, 0, size, b));
}

Value on_integers(Graph& graph, Action action, int size, Value a, Value b) {
  const auto what = static_cast<int>(action);
  switch (action) {
    case Action::add: return graph.sum(a, b, size);
    case Action::subtract: return graph.sum(a, graph.scaled(b, -1, size), size);
    case Action::multiply: return graph.product(a, b, size);
    case Action::shift_left:
      if (b.is_constant())
        return graph.scaled(a, static_cast<int64_t>(uint64_t{1} << (b.offset & 63)), size);
      break;
    default:
      if (a.is_constant() && b.is_constant())
        return narrowed(folded(action, size, a.offset, b.offset), size);
  }
  switch (action) {
    case Action::multiply_high:
      return graph.compute(size == 8 ? recipes::wide_product : recipes::product, what, size, a, b);
    case Action::divide: return quotient(graph, size, a, b);
    case Action::remainder:
      return graph.sum(
          a, graph.scaled(graph.product(quotient(graph, size, a, b), b, size), -1, size), size);
    case Action::count_bits: return graph.compute(recipes::bit_count, 0, 4, a);
    case Action::bit_and:
    case Action::bit_or:
    case Action::bit_xor:
    case Action::and_not: return bitwise(graph, action, size, a, b);
    default:
      if (b == Value{}) return a;
      const bool takes_half = action != Action::rotate && b == constant(4 * size);
      if (takes_half && (size == 8 || graph.is_pair(a))) return graph.part(a, size / 2, size / 2);
      return graph.compute(logic_on(size), what, size, a, b);
  }
}

// A product that is added to becomes part of an FMA.
Value float_sum(Graph& graph, const Instruction& instruction, Value a, Value b) {
  const bool wide = instruction.size == 8;
  const uint64_t what = hash_of(static_cast<int>(instruction.condition), a.hash(), b.hash());
  for (const auto& [term, rest] : {std::pair(b, a), std::pair(a, b)}) {
    const NodeId id = graph.sole_node(term);
    const Node product = graph[id];
    if (product.recipe != (wide ? &recipes::multiply64 : &recipes::multiply32)) continue;
    graph[id].live = false;
    const Value x = graph.value_of(product.inputs[0]), y = graph.value_of(product.inputs[1]);
    return graph.compute(wide ? recipes::fma64 : recipes::fma32, what, instruction.size, x, y,
                         rest);
  }
  return graph.compute(wide ? recipes::add64 : recipes::add32, what, instruction.size, a, b);
}

// Dividing by a power of two is multiplying by another.
Value float_quotient(Graph& graph, int size, Value a, Value b) {
  const bool wide = size == 8;
  if (b.is_constant() && static_cast<uint64_t>(b.offset) << (wide ? 12 : 41) == 0) {
    return graph.compute(wide ? recipes::multiply64 : recipes::multiply32, 1, size, a, b);
  }
  return graph.compute(wide ? recipes::divide64 : recipes::divide32, 0, size, a, b);
}

// Those of emulator/arithmetic.h, which a GPU's conversion makes by itself.
bool is_limit_of_conversion(Value value, int size) {
  const auto bits = static_cast<uint64_t>(value.offset);
  if (!value.is_constant()) return false;
  if (size == 8) return bits << 1 >> 53 >= 1023 + 30 && bits << 1 >> 53 <= 1023 + 64;
  const uint64_t exponent = bits >> 23 & 255;
  return exponent >= 127 + 31 && exponent <= 127 + 64 && (bits & 0x7fffff) <= 1;
}

bool holds(Condition condition, int64_t a, int64_t b) {
  const auto x = static_cast<uint64_t>(a), y = static_cast<uint64_t>(b);
  const bool answers[] = {a == b, a<b, a> b, x<y, x> y, false};
  return answers[static_cast<int>(condition) / 2] != (static_cast<int>(condition) % 2);
}

}  // namespace

Value operate(Graph& graph, const Instruction& instruction, Value a, Value b, Value c) {
  const int size = instruction.size, what = static_cast<int>(instruction.action);
  const bool wide = size == 8;
  switch (instruction.action) {
    case Action::float_add: return float_sum(graph, instruction, a, b);
    case Action::float_multiply:
      return graph.compute(wide ? recipes::multiply64 : recipes::multiply32, 0, size, a, b);
    case Action::float_fma:
      return graph.compute(wide ? recipes::fma64 : recipes::fma32, 0, size, a, b, c);
    case Action::float_divide: return float_quotient(graph, size, a, b);
    case Action::float_sqrt:
      return graph.compute(wide ? recipes::sqrt64 : recipes::sqrt32, 0, size, a);
    case Action::float_mask:
      if (a == b) return {};  // a test for NaN
      [[fallthrough]];
    case Action::float_pick:
      return graph.compute(wide ? recipes::compare64 : recipes::logic, what, size, a, b);
    case Action::float_sign: return graph.compute(recipes::nothing, what, size, a);
    case Action::float_resize:
      return graph.compute(wide ? recipes::to_double : recipes::conversion, what, size, a);
    case Action::from_integer:
      return graph.compute(wide ? recipes::conversion : recipes::to_float, what, size, a);
    case Action::float_round:
    case Action::to_integer: return graph.compute(recipes::conversion, what, size, a);
    default: return on_integers(graph, instruction.action, size, a, b);
  }
}

Value predicate(Graph& graph, const Flags& flags, Condition condition) {
  Value a = flags.a, b = flags.b;
  const int size = flags.size, what = static_cast<int>(condition);
  if (flags.action == Action::float_compare) {
    const bool is_free = a == b || condition >= Condition::unordered ||
                         is_limit_of_conversion(a, size) || is_limit_of_conversion(b, size);
    return is_free ? Value{}
                   : graph.compute(size == 8 ? recipes::compare64 : comparison, what, 4, a, b);
  }
  if (flags.action == Action::test) {
    if (b.is_constant() && !a.is_constant() && !is_predicate(graph, a)) {
      return graph.compute(comparison, what + 16, 4, a, b);
    }
    a = on_integers(graph, Action::bit_and, size, a, b);
    b = {};
  }
  if (a.form == b.form)
    return constant(holds(condition, with_sign(a.offset, size), with_sign(b.offset, size)));
  if (b.is_constant() && is_predicate(graph, a)) return a;
  const Recipe& recipe = size == 8 ? wide_comparison : comparison;
  if (b.is_constant()) return graph.compute(recipe, what, 4, {a.form, 0}, b.plus(-a.offset));
  return graph.compute(recipe, what, 4, a, b);
}

}  // namespace pop_emulator::profiler
