// The runner's commands. Those that return a bool return whether all went well.
#pragma once

#include "common/support/cli/output.hpp"
#include "tools/course/judge.hpp"

namespace pop::course {

// For the learner.
void list(Output& out, const Exercises& exercises);
bool check(Output& out, const Exercise& exercise, uint64_t seed, bool solution,
           const std::string& gpu = "");  // to predict for, besides the H100
void watch(Output& out, const Exercises& all, const Exercise& first);
void say_farewell(Output& out, const Exercises& all, const std::string& track);  // at its end
void hint(Output& out, const Exercise& exercise);
void show_solution(Output& out, const Exercise& exercise);
void reset(Output& out, const Exercise& exercise);
[[noreturn]] void run_mine(const Exercises& all, const std::string& stage,
                           std::vector<std::string> arguments);

// For the instructor.
struct Grading {
  std::vector<std::string> folders;
  std::string out = "grades";
  uint64_t seed = 0;
  int jobs = 1;
  double seconds = 20;
  bool unconfined = false, unprivileged = false;
};
void grade(Output& out, const Exercises& exercises, const Grading& grading);

struct Export {
  std::string folder;
  std::string service;  // to write an autograder for; empty for a student copy alone
  std::string image = "YOUR-ACCOUNT/popcorn-autograder";  // on Docker Hub, for PrairieLearn
};
void export_course(Output& out, const Exercises& all, const Exercises& graded,
                   const Export& wanted);

// For an author: the starters fail as intended, the solutions pass, the wrong answers do not.
// These return the exit status, which is 77 if all that could be tested holds but not all could be.
int prove(Output& out, const Exercises& exercises, uint64_t seed, int jobs);
int prove_on_gpu(Output& out, const Exercises& exercises, uint64_t seed, int jobs);
int seal_times(Output& out, const Exercises& exercises, int jobs);
int prove_with_nvcc(Output& out, const Exercises& exercises, int jobs);

}  // namespace pop::course
