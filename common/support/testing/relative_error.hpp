#pragma once

#include <cmath>
#include <vector>

namespace pop::testing {

// Among millions of numbers, the worst one says little. This is the error's length over theirs.
inline double relative_error(const std::vector<float>& actual, const std::vector<float>& expected) {
  double errors = 0, squares = 0;
  for (size_t i = 0; i < expected.size(); ++i) {
    errors += (double{actual.at(i)} - expected[i]) * (double{actual[i]} - expected[i]);
    squares += double{expected[i]} * expected[i];
  }
  return std::sqrt(errors / squares);
}

}  // namespace pop::testing
