// Compares a result with the reference's, and guesses the cause from the pattern of the errors.
#pragma once

#include "tools/course/harness/check.hpp"
#include "tools/course/harness/failure.hpp"

namespace pop::course {

// What the learner's code made of one value.
struct Result {
  std::vector<double> numbers;
  std::string text;

  // Under the checker only: the thread that wrote an element last, or "" if none did.
  std::function<std::string(size_t element)> writer;
};

Outcome diagnose(const Result& yours, const Value& expected, double tolerance);

}  // namespace pop::course
