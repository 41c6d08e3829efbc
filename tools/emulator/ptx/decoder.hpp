// One instruction on its way from text to a step. The function that knows it takes its modifiers,
// and then its operands in order. If any is left over, the instruction is refused.
#pragma once

#include <map>
#include <set>

#include "tools/emulator/ptx/statement.hpp"
#include "tools/emulator/ptx/types.hpp"

namespace pop_emulator::ptx {

using Slots = std::vector<Slot>;

struct ParsedOperand {
  enum Kind { value, list, address };  // a or a|b, {a, b}, [a] or [a, {b, c}]
  Kind kind;
  Slots slots;
};

// The slots of a statement that is being parsed.
class SlotTable {
 public:
  explicit SlotTable(Statement& statement) : statement_(statement) {}

  Slot add(uint64_t initial = 0);
  Slot add_integer(uint64_t value);
  Slot add_float(double value, bool single = false);  // single: written as 0f and eight digits
  Slot lasting(const std::string& name, bool declared_here);
  Slot negated_literal(Slot slot);  // or -1, if it is none
  void give_type(Slot slot, Type type);

  std::set<Slot> predicates;

 private:
  struct Literal {
    double value;
    bool is_float;
  };

  uint64_t& initial(Slot slot) { return statement_.constants[slot - most_operands]; }

  Statement& statement_;
  std::map<Slot, Literal> literals_;
};

class Decoder {
 public:
  Decoder(std::string mnemonic, std::vector<ParsedOperand> operands, SlotTable& slots);

  bool is(std::string_view pattern);  // as in fits_pattern; if so, takes those modifiers
  bool has(std::string_view modifier) const;
  bool take(std::string_view modifier);
  bool take_in_order(std::string_view first, std::string_view second);
  int take_one_of(std::string_view modifiers);  // its place among them, or -1
  int need_one_of(std::string_view modifiers);
  void ignore(std::string_view modifiers);
  Type last_type() const;  // without taking it
  Type type();             // the first that is left
  int vector_size();       // of .v2, .v4 or .v8, or 1
  bool take_shape(int& m, int& n, int& k);

  bool has_operand() const { return next_ < operands_.size(); }
  bool next_is_list() const {
    return has_operand() && operands_[next_].kind == ParsedOperand::list;
  }
  bool next_is_predicate() const;
  Slot value(Type type = {});  // a literal takes that type
  Slot value_or(Slot otherwise) { return has_operand() ? value() : otherwise; }
  std::pair<Slot, Slot> two_results();       // a|b; without the b, the sink
  Slots list(size_t count, Type type = {});  // a single value needs no braces; 0 for any count
  Slot address();
  Slots address_and_coordinates(size_t rank);

  void finish() const;
  [[noreturn]] void not_covered() const;
  [[noreturn]] void malformed(const std::string& how) const;

  SlotTable& slots;

 private:
  const ParsedOperand& next_operand();

  const std::string mnemonic_;
  std::vector<std::string> modifiers_;  // that are not taken yet
  std::vector<ParsedOperand> operands_;
  size_t next_ = 0;
};

// Each knows one family of instructions, and returns nothing for the others.
Run decode_move(Decoder& decoder);
Run decode_integer(Decoder& decoder);
Run decode_float(Decoder& decoder);
Run decode_comparison(Decoder& decoder);
Run decode_conversion(Decoder& decoder);
Run decode_access(Decoder& decoder);
Run decode_warp_operation(Decoder& decoder);
Run decode_barrier(Decoder& decoder);
Run decode_copy(Decoder& decoder);
Run decode_mma(Decoder& decoder);
Run decode_wgmma(Decoder& decoder);

using SpecialRegister = uint64_t (*)(const Call& call);
SpecialRegister special_register(std::string_view name);  // null if there is none

inline void do_nothing(Machine&) {}

}  // namespace pop_emulator::ptx
