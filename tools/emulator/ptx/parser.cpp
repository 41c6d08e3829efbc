// From the text of an asm statement to its steps: scopes, registers, labels, guards and operands.
#include <cctype>

#include "tools/emulator/ptx/decoder.hpp"
#include "tools/emulator/ptx/instruction_set.hpp"

namespace pop_emulator::ptx {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_name_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) || c == '_' || c == '$' || c == '%' ||
         c == '.';
}

Run decode(Decoder& decoder) {
  for (const auto family : {decode_move, decode_comparison, decode_conversion, decode_copy,
                            decode_access, decode_warp_operation, decode_barrier, decode_mma,
                            decode_wgmma, decode_float, decode_integer}) {
    if (Run run = family(decoder)) {
      decoder.finish();
      return run;
    }
  }
  decoder.not_covered();
}

// C's operators, from the one that binds least.
constexpr std::string_view operator_levels[] = {"^", "&", "<< >>", "+ -", "* /"};

uint64_t apply_operator(char op, uint64_t a, uint64_t b) {
  switch (op) {
    case '^': return a ^ b;
    case '&': return a & b;
    case '<': return a << b % 64;
    case '>': return static_cast<int64_t>(a) >> b % 64;
    case '+': return a + b;
    case '-': return a - b;
    case '*': return a * b;
    case '!': return static_cast<uint32_t>(b) == 0;
    case '~': return ~b;
    default: return b ? static_cast<uint64_t>(__int128_t{int64_t(a)} / int64_t(b)) : 0;
  }
}

class Parser {
 public:
  explicit Parser(const std::string& text) : at_(text.c_str()) {}

  Statement parse() {
    while (skip_blanks(), *at_) parse_item();
    for (const Branch& branch : branches_) {
      const int* const target = find(&Scope::labels, branch.scope, branch.label);
      if (!target) {
        throw Rejection{Rejection::not_covered, "comes to a bra to " + branch.label +
                                                    ", which is not in its asm statement"};
      }
      statement_.steps[branch.step].target = *target;
    }
    for (int scope = scope_; scope >= 0; scope = scopes_[scope].outer) {  // those left open
      for (const auto& [name, slot] : scopes_[scope].registers) {
        statement_.lasting.push_back({name, slot, true});
      }
    }
    return std::move(statement_);
  }

 private:
  using Names = std::map<std::string, int>;
  struct Scope {
    int outer;
    Names registers, labels;
  };
  struct Branch {
    size_t step;
    int scope;
    std::string label;
  };

  void skip_blanks() {
    for (;;) {
      if (std::isspace(static_cast<unsigned char>(*at_))) {
        ++at_;
      } else if (at_[0] == '/' && (at_[1] == '/' || at_[1] == '*')) {
        const char* const end = strstr(at_ + 2, at_[1] == '/' ? "\n" : "*/");
        at_ = end ? end + (at_[1] == '/' ? 1 : 2) : at_ + strlen(at_);
      } else {
        return;
      }
    }
  }

  bool accept(std::string_view symbol) {
    skip_blanks();
    if (strncmp(at_, symbol.data(), symbol.size()) != 0) return false;
    at_ += symbol.size();
    return true;
  }

  [[noreturn]] void expected(const std::string& what) const {
    const std::string rest(at_, std::min<size_t>(strcspn(at_, "\n"), 30));
    throw Rejection{Rejection::malformed,
                    words("comes to PTX that lacks ", what, rest.empty() ? "" : " before ", rest)};
  }

  void expect(std::string_view symbol) {
    if (!accept(symbol)) expected("a " + std::string(symbol));
  }

  // %% stands for %, and %= for a number that makes a label unique.
  std::string name() {
    skip_blanks();
    std::string word;
    while (is_name_character(*at_) || (at_[0] == ':' && at_[1] == ':')) {
      const std::string_view two(at_, 2);
      const bool doubled = two == "%%" || two == "%=" || two == "::";
      if (two != "%=") word.append(at_, two == "::" ? 2 : 1);
      at_ += doubled ? 2 : 1;
    }
    if (word.empty()) expected("a name");
    return word;
  }

  const int* find(Names Scope::*names, int scope, const std::string& name) const {
    for (; scope >= 0; scope = scopes_[scope].outer) {
      const auto found = (scopes_[scope].*names).find(name);
      if (found != (scopes_[scope].*names).end()) return &found->second;
    }
    return nullptr;
  }

  void parse_item() {
    if (accept(";")) return;
    if (accept("{")) {
      scopes_.push_back({scope_, {}, {}});
      scope_ = static_cast<int>(scopes_.size()) - 1;
    } else if (accept("}")) {
      scope_ = std::max(scopes_[scope_].outer, 0);  // an earlier statement may have opened it
    } else if (accept(".reg")) {
      parse_declaration();
    } else if (accept(".pragma")) {
      at_ += strcspn(at_, ";");
    } else {
      parse_label_or_instruction();
    }
  }

  void parse_declaration() {
    const std::string type = name();
    if (type_named(type.substr(1)).kind == Type::none) {
      throw Rejection{Rejection::not_covered, "comes to .reg " + type};
    }
    const auto declare = [&](const std::string& name) {
      const Slot slot = scopes_[scope_].registers[name] = slots_.add();
      if (type == ".pred") slots_.predicates.insert(slot);
    };
    do {
      const std::string stem = name();
      if (!accept("<")) {
        declare(stem);
        continue;
      }
      for (int i = 0, count = atoi(name().c_str()); i < count; ++i) declare(words(stem, i));
      expect(">");
    } while (accept(","));
    expect(";");
  }

  void parse_label_or_instruction() {
    Step step;
    if (accept("@")) {
      step.guard_holds = !accept("!");
      step.guard = parse_term();
    }
    const std::string word = name();
    if (accept(":")) {
      scopes_[scope_].labels[word] = static_cast<int>(statement_.steps.size());
      return;
    }
    if (!is_covered(word)) throw Rejection{Rejection::not_covered, "comes to " + word};
    need_architecture(oldest_architecture(word), word);
    statement_.has_wgmma |= fits_pattern(word, "wgmma");

    if (fits_pattern(word, "bra")) {
      branches_.push_back({statement_.steps.size(), scope_, name()});
      expect(";");
    } else {
      std::vector<ParsedOperand> operands;
      while (!accept(";")) {
        if (!*at_ || *at_ == '}') expected("a ;");
        if (!operands.empty()) expect(",");
        operands.push_back(parse_operand());
      }
      Decoder decoder(word, std::move(operands), slots_);
      step.run = decode(decoder);
    }
    statement_.steps.push_back(std::move(step));
  }

  static void need_architecture(int oldest, const std::string& name) {
    if (model().architecture >= oldest) return;
    throw Rejection{Rejection::too_new, words("comes to ", name, ", which needs sm_", oldest,
                                              ", on an sm_", model().architecture)};
  }

  ParsedOperand parse_operand() {
    ParsedOperand operand{ParsedOperand::value, {}};
    const auto parse_list = [&] {
      do operand.slots.push_back(parse_expression());
      while (accept(","));
      expect("}");
    };
    if (accept("{")) {
      operand.kind = ParsedOperand::list;
      parse_list();
    } else if (accept("[")) {
      operand = {ParsedOperand::address, {parse_expression()}};
      if (accept(",")) {
        expect("{");
        parse_list();
      }
      expect("]");
    } else {
      operand.slots = {parse_expression()};
      if (accept("|")) operand.slots.push_back(parse_expression());
    }
    return operand;
  }

  // An "n" operand is known only when the statement runs, so each operator is a step of its own.
  Slot parse_expression(size_t level = 0) {
    if (level == std::size(operator_levels)) return parse_term();
    Slot left = parse_expression(level + 1);
    for (std::string_view rest = operator_levels[level]; !rest.empty();) {
      const std::string_view symbol = next_part(rest, ' ');
      if (!accept(symbol)) continue;
      left = add_operator(symbol[0], left, parse_expression(level + 1));
      rest = operator_levels[level];
    }
    return left;
  }

  Slot add_operator(char op, Slot a, Slot b) {
    const Slot result = slots_.add();
    statement_.steps.push_back({[=](Machine& m) { m[result] = apply_operator(op, m[a], m[b]); }});
    return result;
  }

  Slot parse_term() {
    if (accept("(")) {
      const Slot inner = parse_expression();
      expect(")");
      return inner;
    }
    if (accept("!")) return add_operator('!', zero_slot, parse_term());
    if (accept("~")) return add_operator('~', zero_slot, parse_term());
    if (accept("-")) {
      const Slot term = parse_term(), literal = slots_.negated_literal(term);
      return literal >= 0 ? literal : add_operator('-', zero_slot, term);
    }
    return is_digit(*at_) ? parse_number() : slot_named(name());
  }

  Slot parse_number() {
    const char base = at_[0] == '0' ? static_cast<char>(std::tolower(at_[1])) : '\0';
    const bool prefixed = base == 'f' || base == 'd' || base == 'b';
    char* end = nullptr;
    const uint64_t bits = strtoull(at_ + 2 * prefixed, &end, !prefixed ? 0 : base == 'b' ? 2 : 16);
    const Slot slot = base == 'f'                  ? slots_.add_float(float_of(bits), true)
                      : base == 'd'                ? slots_.add_float(double_of(bits))
                      : *end == '.' || *end == 'e' ? slots_.add_float(strtod(at_, &end))
                                                   : slots_.add_integer(bits);
    at_ = end + (*end == 'U');
    return slot;
  }

  Slot slot_named(const std::string& word) {
    if (word == "_") return sink_slot;
    if (word == "WARP_SZ") return slots_.add_integer(warpSize);
    if (word[0] == '%' && is_digit(word[1])) {
      const int number = atoi(word.c_str() + 1);
      if (number >= most_operands) throw Rejection{Rejection::not_covered, "comes to " + word};
      statement_.operands = std::max(statement_.operands, number + 1);
      return number;
    }
    if (const int* const slot = find(&Scope::registers, scope_, word)) return *slot;
    const SpecialRegister read = special_register(word);
    if (!read) return slots_.lasting(word, false);
    if (word.find("cluster") != word.npos) need_architecture(90, word);
    const Slot slot = slots_.add();
    statement_.steps.push_back({[=](Machine& m) { m[slot] = read(m.call); }});
    return slot;
  }

  const char* at_;
  Statement statement_;
  SlotTable slots_{statement_};
  std::vector<Scope> scopes_ = {{-1, {}, {}}};
  int scope_ = 0;
  std::vector<Branch> branches_;
};

}  // namespace

Statement parse_statement(const std::string& text) { return Parser(text).parse(); }

}  // namespace pop_emulator::ptx
