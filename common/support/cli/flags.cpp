#include "common/support/cli/flags.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "common/error.hpp"

namespace pop {
namespace {

std::string as_text(double number) {
  const bool whole = number == std::floor(number) && std::abs(number) < 9e18;
  return whole ? concat(static_cast<int64_t>(number)) : concat(number);
}

// A shell turns --resume "$RUN" into an empty text if RUN is not set. Only a prompt may be empty.
const std::string& not_empty(const std::string& flag, const std::string& text) {
  if (!text.empty() || flag == "--prompt") return text;
  throw InputError(flag, " is empty: give it a value, or leave it out");
}

}  // namespace

Flags& Flags::append(Flag flag) {
  flag.advanced = advanced_;
  list_.push_back(std::move(flag));
  return *this;
}

Flags& Flags::advanced() {
  advanced_ = true;
  return *this;
}

Flags& Flags::add(const std::string& name, bool& target, const std::string& help) {
  return append({name, help, "", "", [&target](const std::string&) { target = true; }});
}

Flags& Flags::add(const std::string& name, std::string& target, const std::string& help) {
  const auto set = [name, &target](const std::string& text) { target = not_empty(name, text); };
  return append({name, help, "TEXT", target, set});
}

Flags& Flags::add(const std::string& name, std::optional<std::string>& target,
                  const std::string& help) {
  const auto set = [name, &target](const std::string& text) { target = not_empty(name, text); };
  return append({name, help, "TEXT", "", set});
}

Flags& Flags::add(const std::string& name, std::vector<std::string>& target,
                  const std::string& help) {
  const auto set = [name, &target](const auto& text) { target.push_back(not_empty(name, text)); };
  return append({name, help, "TEXT", "", set, true});
}

// For texts, which are taken as they stand: a list's parser would read "[END]" as END.
Flags& Flags::each(const std::string& name, std::vector<std::string>& target,
                   const std::string& help) {
  add(name, target, help).list_.back().one_by_one = true;
  return *this;
}

Flags& Flags::choose(const std::string& name, std::string& target, const std::string& help,
                     const std::vector<std::string>& choices) {
  std::string all;
  for (const std::string& choice : choices) all += (all.empty() ? "" : "|") + choice;
  const auto set = [=, &target](const std::string& text) {
    if (std::find(choices.begin(), choices.end(), text) == choices.end()) {
      throw InputError(name, " takes one of ", all, ", not '", text, "'");
    }
    target = text;
  };
  return append({name, help, all, target, set});
}

Flags& Flags::number(const std::string& name, const std::string& help, double low, double high,
                     bool whole, std::optional<double> fallback,
                     const std::function<void(long double)>& set) {
  const auto parse = [=](const std::string& text) {
    char* end = nullptr;
    const long double value = std::strtold(text.c_str(), &end);
    const auto rounded = static_cast<double>(value);          // as the limits were
    const bool in_range = rounded >= low && rounded <= high;  // false for NaN
    if (text.empty() || *end != '\0' || !in_range || (whole && value != std::floor(value))) {
      throw InputError(name, " takes a ", whole ? "whole " : "", "number from ", as_text(low),
                       " to ", as_text(high), ", not '", text, "'");
    }
    set(value);
  };
  return append({name, help, whole ? "N" : "X", fallback ? as_text(*fallback) : "", parse});
}

}  // namespace pop
