#include "common/support/cli/table.hpp"

#include <algorithm>
#include <cstring>

#include "common/support/cli/printable.hpp"
#include "common/support/strings.hpp"

namespace pop {

std::vector<std::string> lay_out_table(const std::vector<std::vector<std::string>>& rows) {
  size_t columns = 0;
  for (const auto& row : rows) columns = std::max(columns, row.size());

  std::vector<std::string> lines(rows.size());
  for (size_t column = 0; column < columns; ++column) {
    const auto cell = [&](size_t row) {
      return column < rows[row].size() ? printable(rows[row][column], "") : "";
    };
    int width = 0;
    bool numbers = true, used = rows.size() == 1;
    for (size_t row = 0; row < rows.size(); ++row) {
      const std::string text = cell(row);
      width = std::max(width, characters_in(text));
      if (row == 0 || text.empty()) continue;
      used = true;
      numbers = numbers && std::strchr("0123456789+-.", text[0]);
    }
    for (size_t row = 0; used && row < rows.size(); ++row) {
      const std::string text = cell(row), gap(width - characters_in(text), ' ');
      lines[row] += "  " + (numbers ? gap + text : text + gap);
    }
  }
  for (std::string& line : lines) line.erase(line.find_last_not_of(' ') + 1);
  return lines;
}

}  // namespace pop
