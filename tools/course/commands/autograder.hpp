// What a hosted service needs around a student copy, which lies in `folder`/course for Gradescope
// and in `folder`/image/course for PrairieLearn. The scripts are in tools/course/autograder/.
#pragma once

#include "tools/course/catalogue.hpp"

namespace pop::course {

// One assignment of all the exercises, and autograder.zip, which holds everything else.
void write_for_gradescope(const std::string& folder, const Exercises& exercises);

// A question for each exercise, and the recipe of the Docker image that they name.
void write_for_prairielearn(const std::string& folder, const Exercises& exercises,
                            const std::string& image);

}  // namespace pop::course
