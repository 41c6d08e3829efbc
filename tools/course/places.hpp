// Where things are.
#pragma once

#include <string>
#include <vector>

#include "common/support/strings.hpp"

namespace pop::course {

std::vector<std::string> stages();  // their folders' names, in order

std::string in_checkout(const std::string& path);
std::string in_build(const std::string& path);

// The learner's exercises, and their progress in .course/. That is the checkout, unless
// $POP_WORKSPACE names another folder with the same layout.
std::string in_workspace(const std::string& path);

// Whether `path` is that folder or lies in it, once all links are followed.
bool lies_in(const std::string& path, const std::string& folder);

void save(const std::string& path, const std::string& text);  // makes its folder too

}  // namespace pop::course
