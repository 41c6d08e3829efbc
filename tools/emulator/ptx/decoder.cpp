#include "tools/emulator/ptx/decoder.hpp"

#include "tools/emulator/ptx/instruction_set.hpp"

namespace pop_emulator::ptx {

Type type_named(std::string_view name) {
  static constexpr std::pair<std::string_view, Type> floats[] = {
      {"f32", float_type},        {"f64", double_type},
      {"f16", {Type::f16, 16}},   {"f16x2", {Type::f16, 32, true}},
      {"bf16", {Type::bf16, 16}}, {"bf16x2", {Type::bf16, 32, true}},
      {"e4m3", {Type::e4m3, 8}},  {"e4m3x2", {Type::e4m3, 16, true}},
      {"e5m2", {Type::e5m2, 8}},  {"e5m2x2", {Type::e5m2, 16, true}},
      {"tf32", {Type::tf32, 32}}};
  for (const auto& [known, type] : floats) {
    if (name == known) return type;
  }
  if (name == "pred") return {Type::pred, 1};
  if (!has_part("b1 b8 b16 b32 b64 u4 u8 u16 u32 u64 s4 s8 s16 s32 s64", ' ', name)) return {};
  const Type::Kind kind = name[0] == 'b'   ? Type::untyped
                          : name[0] == 'u' ? Type::unsigned_int
                                           : Type::signed_int;
  return {kind, std::stoi(std::string(name.substr(1)))};
}

Slot SlotTable::add(uint64_t initial) {
  const auto slot = static_cast<Slot>(most_operands + statement_.constants.size());
  if (slot == most_slots) throw Rejection{Rejection::not_covered, "comes to so many registers"};
  statement_.constants.push_back(initial);
  return slot;
}

Slot SlotTable::add_integer(uint64_t value) {
  const Slot slot = add(value);
  literals_[slot] = {static_cast<double>(static_cast<int64_t>(value)), false};
  return slot;
}

Slot SlotTable::add_float(double value, bool single) {
  const Slot slot = add(single ? bits_of(static_cast<float>(value)) : bits_of(value));
  literals_[slot] = {value, true};
  return slot;
}

Slot SlotTable::lasting(const std::string& name, bool declared_here) {
  for (const LastingRegister& known : statement_.lasting) {
    if (known.name == name) return known.slot;
  }
  return statement_.lasting.emplace_back(LastingRegister{name, add(), declared_here}).slot;
}

Slot SlotTable::negated_literal(Slot slot) {
  const auto found = literals_.find(slot);
  if (found == literals_.end()) return -1;
  return found->second.is_float ? add_float(-found->second.value) : add_integer(-initial(slot));
}

void SlotTable::give_type(Slot slot, Type type) {
  const auto found = literals_.find(slot);
  if (found == literals_.end()) return;
  if (type.kind == Type::f32) initial(slot) = bits_of(static_cast<float>(found->second.value));
  if (type.kind == Type::f64) initial(slot) = bits_of(found->second.value);
}

Decoder::Decoder(std::string mnemonic, std::vector<ParsedOperand> operands, SlotTable& slots)
    : slots(slots), mnemonic_(std::move(mnemonic)), operands_(std::move(operands)) {
  std::string_view rest = mnemonic_;
  for (next_part(rest, '.'); !rest.empty();) modifiers_.emplace_back(next_part(rest, '.'));
}

bool Decoder::is(std::string_view pattern) {
  if (!fits_pattern(mnemonic_, pattern)) return false;
  for (next_part(pattern, '.'); !pattern.empty();) take(next_part(pattern, '.'));
  return true;
}

bool Decoder::has(std::string_view modifier) const {
  return std::find(modifiers_.begin(), modifiers_.end(), modifier) != modifiers_.end();
}

bool Decoder::take(std::string_view modifier) {
  const auto found = std::find(modifiers_.begin(), modifiers_.end(), modifier);
  if (found == modifiers_.end()) return false;
  modifiers_.erase(found);
  return true;
}

bool Decoder::take_in_order(std::string_view first, std::string_view second) {
  const auto found = std::find(modifiers_.begin(), modifiers_.end(), first);
  return std::find(found, modifiers_.end(), second) != modifiers_.end() && take(first) &&
         take(second);
}

int Decoder::take_one_of(std::string_view modifiers) {
  for (int place = 0; !modifiers.empty(); ++place) {
    if (take(next_part(modifiers, ' '))) return place;
  }
  return -1;
}

int Decoder::need_one_of(std::string_view modifiers) {
  const int place = take_one_of(modifiers);
  if (place < 0) malformed("lacks a modifier, such as ." + std::string(next_part(modifiers, ' ')));
  return place;
}

void Decoder::ignore(std::string_view modifiers) {
  while (!modifiers.empty()) take(next_part(modifiers, ' '));
}

Type Decoder::last_type() const {
  for (auto modifier = modifiers_.rbegin(); modifier != modifiers_.rend(); ++modifier) {
    if (const Type type = type_named(*modifier); type.kind != Type::none) return type;
  }
  return {};
}

Type Decoder::type() {
  for (auto modifier = modifiers_.begin(); modifier != modifiers_.end(); ++modifier) {
    const Type type = type_named(*modifier);
    if (type.kind == Type::none) continue;
    modifiers_.erase(modifier);
    return type;
  }
  malformed("lacks a type");
}

int Decoder::vector_size() { return 1 << (take_one_of("v2 v4 v8") + 1); }

bool Decoder::take_shape(int& m, int& n, int& k) {
  for (const std::string& modifier : modifiers_) {
    if (sscanf(modifier.c_str(), "m%3dn%3dk%3d", &m, &n, &k) == 3) return take(modifier);
  }
  return false;
}

const ParsedOperand& Decoder::next_operand() {
  if (!has_operand()) malformed("has too few operands");
  return operands_[next_++];
}

bool Decoder::next_is_predicate() const {
  return has_operand() && slots.predicates.count(operands_[next_].slots[0]);
}

Slot Decoder::value(Type type) { return list(1, type)[0]; }

std::pair<Slot, Slot> Decoder::two_results() {
  const ParsedOperand& operand = next_operand();
  if (operand.kind != ParsedOperand::value) malformed("needs a register for its result");
  return {operand.slots[0], operand.slots.size() > 1 ? operand.slots[1] : sink_slot};
}

Slots Decoder::list(size_t count, Type type) {
  const ParsedOperand& operand = next_operand();
  if (operand.kind == ParsedOperand::address || (count && operand.slots.size() != count)) {
    malformed(
        words("needs ", count, count == 1 ? " register" : " registers", " as operand ", next_));
  }
  for (const Slot slot : operand.slots) slots.give_type(slot, type);
  return operand.slots;
}

Slot Decoder::address() { return address_and_coordinates(0)[0]; }

Slots Decoder::address_and_coordinates(size_t rank) {
  const ParsedOperand& operand = next_operand();
  if (operand.kind != ParsedOperand::address || operand.slots.size() != 1 + rank) {
    malformed(words("needs an [address]", rank ? words(" with ", rank, " coordinates") : "",
                    " as operand ", next_));
  }
  return operand.slots;
}

void Decoder::finish() const {
  if (!modifiers_.empty()) {
    throw Rejection{Rejection::not_covered,
                    words("comes to the .", modifiers_[0], " of ", mnemonic_)};
  }
  if (has_operand()) malformed("has too many operands");
}

void Decoder::not_covered() const {
  throw Rejection{Rejection::not_covered, "comes to " + mnemonic_};
}

void Decoder::malformed(const std::string& how) const {
  throw Rejection{Rejection::malformed, words("comes to ", mnemonic_, ", which ", how)};
}

}  // namespace pop_emulator::ptx
