#include "tools/emulator/runner/conditions.hpp"

#include <cstdlib>
#include <optional>

#include "common/support/strings.hpp"

namespace pop_emulator {
namespace {

using Value = std::optional<long>;  // empty if we cannot tell

// Knows !, comparisons, && and ||. Any other operator makes the value unknown.
class Condition {
 public:
  Condition(const Source& tokens, const std::set<std::string_view>& defined, int architecture)
      : tokens_(tokens), defined_(defined), architecture_(architecture) {}

  Value of_directive(int hash) {
    const Token& kind = tokens_[hash + 1];
    next_ = hash + 2;
    if (kind.is("else")) return 1;
    if (kind.is("ifdef")) return is_defined(tokens_[next_]);
    if (kind.is("ifndef")) return negated(is_defined(tokens_[next_]));
    const Value value = either();
    return tokens_[next_].kind == Token::end ? value : Value();
  }

 private:
  static Value negated(Value value) { return value ? Value(*value == 0) : value; }
  static Value conjunction(Value a, Value b) {
    if (a == 0 || b == 0) return 0;
    return a && b ? Value(1) : Value();
  }

  bool take(std::string_view symbols) {
    for (size_t i = 0; i < symbols.size(); ++i) {
      if (!tokens_[next_ + i].is(symbols.substr(i, 1))) return false;
    }
    next_ += symbols.size();
    return true;
  }

  Value either() {
    Value value = both();
    while (take("||")) value = negated(conjunction(negated(value), negated(both())));
    return value;
  }

  Value both() {
    Value value = comparison();
    while (take("&&")) value = conjunction(value, comparison());
    return value;
  }

  Value comparison() {
    const Value left = operand();
    for (const std::string_view sign : {"<=", ">=", "==", "!=", "<", ">"}) {
      if (!take(sign)) continue;
      const Value right = operand();
      if (!left || !right) return {};
      if (sign == "!=") return *left != *right;
      return sign.find(*left < *right ? '<' : *left > *right ? '>' : '=') != sign.npos;
    }
    return left;
  }

  Value operand() {
    if (take("!")) return negated(operand());
    if (take("(")) {
      const Value value = either();
      return take(")") ? value : Value();
    }
    const Token& token = tokens_[next_];
    if (token.kind == Token::end) return {};
    ++next_;
    if (token.kind == Token::literal) return std::strtol(token.text.data(), nullptr, 0);
    if (token.is("__CUDA_ARCH__")) return 10 * architecture_;
    if (!token.is("defined")) return is_defined(token) == 0 ? Value(0) : Value();
    const bool bracketed = take("(");
    const Value value = is_defined(tokens_[next_++]);
    if (bracketed) take(")");
    return value;
  }

  // The compiler and the toolkit have macros that we do not see.
  Value is_defined(const Token& name) const {
    if (name.is_one_of("__CUDA_ARCH__ __CUDACC__ __NVCC__")) return 1;
    if (name.is("__CUDA_ARCH_FEAT_SM90_ALL")) return architecture_ == 90;
    const bool foreign = pop::starts_with(name.text, "_") || pop::starts_with(name.text, "CU");
    return foreign || name.kind != Token::word || defined_.count(name.text) ? Value() : Value(0);
  }

  const Source& tokens_;
  const std::set<std::string_view>& defined_;
  int architecture_, next_ = 0;
};

}  // namespace

Conditions::Conditions(const SourceFiles& files) {
  for (const SourceFile& file : files) {
    for (int i = 0; i < file.tokens.size(); ++i) {
      if (file.begins_directive(i, "define")) defined_.insert(file.tokens[i + 2].text);
    }
  }
}

std::vector<bool> Conditions::present(const SourceFile& file, int architecture) const {
  struct Group {
    bool present, settled;  // this branch may be; no later one can be
  };
  std::vector<Group> open = {{true, true}};
  std::vector<bool> present(file.tokens.size());
  for (int i = 0; i < file.tokens.size(); ++i) {
    if (file.begins_directive(i, "if ifdef ifndef")) open.push_back({false, !open.back().present});
    if (file.begins_directive(i, "if ifdef ifndef elif else")) {
      const Value value = Condition(file.tokens, defined_, architecture).of_directive(i);
      Group& group = open.back();
      group = {!group.settled && value != 0, group.settled || value.value_or(0) != 0};
    }
    if (file.begins_directive(i, "endif") && open.size() > 1) open.pop_back();
    present[i] = open.back().present;
  }
  return present;
}

}  // namespace pop_emulator
