#include "common/support/strings.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>

namespace pop {

std::string fixed(double value, int decimals) {
  char text[400];  // the largest double has 309 digits
  std::snprintf(text, sizeof text, "%.*f", decimals, value);
  return text;
}

std::string significant(double value, int digits) {
  if (std::abs(value) >= std::pow(10, digits) - 0.5 && std::abs(value) < 1e9) {
    return fixed(value, 0);  // 12345 reads better than 1.23e+04
  }
  char text[64];
  std::snprintf(text, sizeof text, "%.*g", digits, value);
  return text;
}

std::string with_commas(int64_t count) {
  std::string text = std::to_string(count);
  const int first_digit = count < 0 ? 1 : 0;
  for (int i = static_cast<int>(text.size()) - 3; i > first_digit; i -= 3) text.insert(i, ",");
  return text;
}

std::string in_bytes(double bytes) {
  for (const char* unit : {" B", " KiB", " MiB", " GiB"}) {
    if (bytes < 1024) return significant(bytes) + unit;
    bytes /= 1024;
  }
  return significant(bytes) + " TiB";
}

int characters_in(std::string_view utf8) {
  int count = 0;
  for (const char byte : utf8) count += (byte & 0xc0) != 0x80;  // 10xxxxxx continues a character
  return count;
}

bool contains(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

bool starts_with(std::string_view text, std::string_view start) {
  return text.substr(0, start.size()) == start;
}

bool ends_with(std::string_view text, std::string_view end) {
  return text.size() >= end.size() && text.substr(text.size() - end.size()) == end;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (size_t first = 0, last = 0; first < text.size(); first = last + 1) {
    last = std::min(text.find(separator, first), text.size());
    if (last > first) parts.emplace_back(text.substr(first, last - first));
  }
  return parts;
}

}  // namespace pop
