// The files that `grade` writes.
#pragma once

#include "tools/course/judge.hpp"

namespace pop::course {

struct Student {
  std::string name;  // this and the verdicts' texts are UTF-8, with control characters spelt out
  std::string folder;
  std::vector<Verdict> verdicts;  // one for each exercise

  int count(const std::string& status) const;
};

std::string status_of(const Verdict& verdict);  // "passed", "failed" or "missing"

// NAME/result.json, NAME/junit.xml and NAME/feedback.txt for each student, and grades.csv.
void write_gradebook(const std::string& folder, const Exercises& exercises,
                     const std::vector<Student>& students, uint64_t seed);

}  // namespace pop::course
