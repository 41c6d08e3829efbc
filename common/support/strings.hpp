// Numbers and other values as text, and text in parts.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace pop {

std::string fixed(double value, int decimals);          // 3.14
std::string significant(double value, int digits = 3);  // 0.00314, 31.4, 3.14e-07
std::string with_commas(int64_t count);                 // 1,048,576
std::string in_bytes(double bytes);                     // 1.5 GiB

int characters_in(std::string_view utf8);
bool contains(std::string_view text, std::string_view part);
bool starts_with(std::string_view text, std::string_view start);
bool ends_with(std::string_view text, std::string_view end);
std::vector<std::string> split(std::string_view text, char separator);  // without empty parts

// Joins text, numbers and anything that has a to_string(): concat("step ", 3, " of ", 10).
template <class... Parts>
std::string concat(const Parts&... parts) {
  std::string text;
  [[maybe_unused]] const auto append = [&text](const auto& part) {
    using Part = std::decay_t<decltype(part)>;
    using std::to_string;
    if constexpr (std::is_convertible_v<Part, std::string_view> || std::is_same_v<Part, char>) {
      text += part;
    } else if constexpr (std::is_floating_point_v<Part>) {
      text += significant(part, 6);
    } else {
      text += to_string(part);
    }
  };
  (append(parts), ...);
  return text;
}

}  // namespace pop
