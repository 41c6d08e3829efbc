// How far the learner is. It follows from the text of their files: a verdict is remembered only
// under a fingerprint of the answer and its check, so there is nothing that could go stale.
#pragma once

#include "tools/course/judge.hpp"

namespace pop::course {

enum class Status { todo, failing, passed };  // todo: still the starter, or gone
std::string to_string(Status status);

std::optional<std::string> read_answer(const Exercise& exercise);      // see upgrade.hpp
bool is_starter(const Exercise& exercise, const std::string& source);  // but for white space
std::string without_spaces(std::string text);
std::string fingerprint(const std::string& text);

// Puts a version of the answer beside those that were kept before, and returns where.
std::string keep_copy(const Exercise& exercise, const std::string& text);

void remember(const Exercise& exercise, const std::string& source, bool passed);

// Checks those answers that have changed since their last check.
std::vector<Status> statuses(const Exercises& exercises);

// The first that does not pass, from `start` on and then around. Null if all pass.
const Exercise* next_exercise(const Exercises& all, const Exercise* start = nullptr);

// The same, but it never leads back to an earlier stage.
const Exercise* next_after_passing(const Exercises& all, const Exercise& passed);

}  // namespace pop::course
