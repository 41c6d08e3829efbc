// The steps of a project share one file. Each has a part of it, which begins with the line
// "// ID: title" and ends where a later step's begins. A step is checked on the file up to the end
// of its part, so that nothing which is written below can undo its pass.
//
// The part of any other exercise is its whole file.
#pragma once

#include "tools/course/catalogue.hpp"

namespace pop::course {

std::string up_to_the_end_of(const Exercise& exercise, const std::string& file);
std::string part_of(const Exercise& exercise, const std::string& file);  // empty if it has none

// The file with `part` in place of that exercise's, or where it would be.
std::string with_part(const Exercise& exercise, std::string file, const std::string& part);

}  // namespace pop::course
