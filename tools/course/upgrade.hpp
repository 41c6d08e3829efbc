// Carries an answer that was written for version 0.1.0 over to the headers and names of this one.
#pragma once

#include "common/support/cli/output.hpp"
#include "tools/course/catalogue.hpp"

namespace pop::course {

// Changes only #include lines and names, and nothing a second time. A starter that nobody has
// worked on becomes the current one.
std::string upgraded(const Exercise& exercise, const std::string& source);

// Does so to the learner's files, and keeps a copy of each that changes.
void upgrade_files(Output& out, const Exercises& all);

}  // namespace pop::course
