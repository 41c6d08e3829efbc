// Speed as part of a verdict. The time of an answer is predicted for the H100, with estimated
// registers, and held against a multiple of the course's. A student's copy has no solutions, so
// that and the starter's are kept in checks/STAGE/times.json, which `prove` holds to the model.
#pragma once

#include "tools/course/judge.hpp"

namespace pop::course {

double budget_ms(const Exercise& exercise);  // 0 if it has none

// Adds the times to a verdict whose values were right, and may take its pass away.
Verdict with_the_time(Verdict verdict, const Exercise& exercise, const Time& yours);

// What an answer has to beat: the starter, or for a project the course's step before.
struct Rival {
  Exercise exercise;
  std::string source;
};
std::optional<Rival> rival_of(const Exercise& exercise);

// The three times for another GPU, predicted afresh. They decide nothing.
std::string times_on(const std::string& gpu, const Exercise& exercise, const std::string& source);

}  // namespace pop::course
