// The flags of one command, each bound to a variable whose current value is the default.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

namespace pop {

struct Flag {
  std::string name;  // "--steps"; without dashes, an argument that is known by its position
  std::string help;
  std::string value;     // how --help shows its value: "N", "cpu|gpu"; empty for a switch
  std::string fallback;  // the default, as --help shows it
  std::function<void(const std::string&)> set;  // throws InputError
  bool repeats = false;
  bool advanced = false;
  bool one_by_one = false;  // it repeats, with one value each time
};

class Flags {
 public:
  Flags& add(const std::string& name, bool& target, const std::string& help);

  // An empty text is refused, except for --prompt.
  Flags& add(const std::string& name, std::string& target, const std::string& help);
  Flags& add(const std::string& name, std::optional<std::string>& target, const std::string& help);
  Flags& add(const std::string& name, std::vector<std::string>& target, const std::string& help);
  Flags& each(const std::string& name, std::vector<std::string>& target, const std::string& help);
  Flags& choose(const std::string& name, std::string& target, const std::string& help,
                const std::vector<std::string>& choices);

  // A number from `low` to `high`. An optional one stays empty unless the flag is given.
  template <class Number>
  Flags& add(const std::string& name, Number& target, const std::string& help, double low,
             double high) {
    return number(name, help, low, high, std::is_integral_v<Number>, static_cast<double>(target),
                  [&target](long double value) { target = static_cast<Number>(value); });
  }
  template <class Number>
  Flags& add(const std::string& name, std::optional<Number>& target, const std::string& help,
             double low, double high) {
    return number(name, help, low, high, std::is_integral_v<Number>, std::nullopt,
                  [&target](long double value) { target = static_cast<Number>(value); });
  }

  Flags& advanced();  // --help lists the flags added from here on after the everyday ones

  const std::vector<Flag>& list() const { return list_; }

 private:
  Flags& append(Flag flag);
  Flags& number(const std::string& name, const std::string& help, double low, double high,
                bool whole, std::optional<double> fallback,
                const std::function<void(long double)>& set);

  std::vector<Flag> list_;
  bool advanced_ = false;
};

}  // namespace pop
