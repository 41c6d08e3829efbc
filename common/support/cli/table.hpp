// Rows of text in columns.
#pragma once

#include <string>
#include <vector>

namespace pop {

// One line for each row, without its line end. The first row holds the titles. A column whose
// cells all start like numbers is aligned to the right, and one with no cells is left out.
std::vector<std::string> lay_out_table(const std::vector<std::vector<std::string>>& rows);

}  // namespace pop
