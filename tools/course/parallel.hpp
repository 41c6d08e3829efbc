// Runs work in processes of its own, so that none can harm another or the caller.
#pragma once

#include <sys/types.h>

#include <functional>
#include <vector>

#include "tools/course/judge.hpp"

namespace pop::course {

int cores();

// Starts at once. Work that throws or is killed gets the reason "error".
class Task {
 public:
  // After `seconds`, unless that is 0, it is ended with the reason "timeout".
  explicit Task(const std::function<Verdict()>& work, double seconds = 0);
  Task(const Task&) = delete;
  ~Task();  // ends it, if it still runs

  pid_t process() const { return process_; }
  Verdict verdict();  // waits for it; once

 private:
  int result_;  // a file in memory, which has no name that another process could open
  pid_t process_;
};

// `jobs` tasks at a time. `done` is told how many have ended.
std::vector<Verdict> in_parallel(size_t tasks, int jobs, const std::function<Verdict(size_t)>& task,
                                 const std::function<void(size_t)>& done = {});

}  // namespace pop::course
