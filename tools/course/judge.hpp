// From the text of an answer to a verdict.
#pragma once

#include <cstdint>
#include <string>

#include "tools/course/catalogue.hpp"
#include "tools/course/toolchain.hpp"

namespace pop::course {

struct Verdict {
  std::string reason;       // "passed", or why not: docs/reference/exercises.md lists the reasons
  std::string text;         // lines for the learner, safe for a terminal
  double predicted_ms = 0;  // if it has a budget of time. This is not packed

  bool passed() const { return reason == "passed"; }
  std::string packed() const { return reason + '\n' + text; }
  static Verdict unpack(const std::string& packed);
};

struct Terms {
  uint64_t seed = 0;
  double seconds = 60;    // to compile, and again to run
  bool confined = false;  // see confine.hpp. Only within in_parallel(), which tidies up after it
  bool unprivileged = false;  // confined as other users, and with Landlock only if there is one
};

uint64_t fresh_seed();

// Builds and reads what judging needs, so that tasks that start later need not each do so.
void get_ready_for(const Exercise& exercise);

// Under the emulator's checker, and against the exercise's budget of time if it has one.
Verdict judge(const Exercise& exercise, const std::string& source, const Terms& terms);

// What an answer takes for its check's timed problem.
struct Time {
  Verdict verdict;  // it has not passed if there is no time to tell
  std::string problem = {};
  double ms = 0;
  double share_of_sms = 1;              // that have a block
  std::string bound = {}, advice = {};  // of a prediction
};
Time predicted_time(const Exercise& exercise, const std::string& source, const std::string& gpu);
Time measured_time(const Exercise& exercise, const std::string& source);

// On the GPU. If it passes and its check has a timed problem, `time` is what that took.
// The reason is "no-gpu" if the GPU cannot be used, or lacks what the exercise needs.
Verdict judge_on_gpu(const Exercise& exercise, const std::string& source, uint64_t seed,
                     Time& time);

}  // namespace pop::course
