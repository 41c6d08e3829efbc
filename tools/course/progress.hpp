// How far the learner is. It follows from the text of their files: a verdict is remembered only
// under a fingerprint of the answer and its check, so there is nothing that could go stale.
#pragma once

#include "tools/course/judge.hpp"

namespace pop::course {

enum class Status { todo, failing, passed };  // todo: still the starter, or gone
std::string to_string(Status status);

// What its check is given of the learner's file: see upgrade.hpp and steps.hpp.
std::optional<std::string> read_answer(const Exercise& exercise);
bool is_starter(const Exercise& exercise, const std::string& source);  // but for white space
std::string without_spaces(std::string text);
std::string fingerprint(const std::string& text);

// Puts a version of the answer beside those that were kept before, and returns where.
std::string keep_copy(const Exercise& exercise, const std::string& text);

void remember(const Exercise& exercise, const std::string& source, bool passed);

// Checks those answers that have changed since their last check.
std::vector<Status> statuses(const Exercises& exercises);

// The first of a track that does not pass: from the one after `last` on, and then around. Null if
// all pass. So no track ever leads into another.
const Exercise* next_exercise(const Exercises& all, const std::string& track = "path",
                              const Exercise* last = nullptr);

// The same, but it never leads back to an earlier stage.
const Exercise* next_after_passing(const Exercises& all, const Exercise& passed);

}  // namespace pop::course
