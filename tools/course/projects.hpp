// Which steps of the learner's projects --mine puts into a model, and the code that joins them to
// it.
#pragma once

#include "common/support/cli/output.hpp"
#include "tools/course/toolchain.hpp"

namespace pop::course {

struct Piece {  // of a program: compiled as that exercise's answer would be
  Exercise exercise;
  std::string source;
};

// For each operation, the furthest of these steps that passes and that can run. It says which.
Exercises furthest_steps(Output& out, const Exercises& steps, Flavour flavour);

// Whether one of those steps does the work of this `write` exercise.
bool is_displaced(const Exercise& exercise, const Exercises& furthest);

// For each project among them: the learner's file, and what joins it to the model.
std::vector<Piece> pieces_for(const Exercises& furthest);

}  // namespace pop::course
