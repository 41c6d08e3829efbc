// Other programs' work: while it lives, every core is busy.
#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>
#include <vector>

namespace pop::testing {

class Crowd {
 public:
  Crowd() : processes_(std::thread::hardware_concurrency()) {
    const pid_t parent = getpid();
    for (pid_t& process : processes_) {
      if ((process = fork()) != 0) continue;
      while (getppid() == parent) {
      }
      _exit(0);
    }
  }
  Crowd(const Crowd&) = delete;
  Crowd& operator=(const Crowd&) = delete;
  ~Crowd() {
    for (const pid_t process : processes_) {
      if (process > 0 && kill(process, SIGKILL) == 0) waitpid(process, nullptr, 0);
    }
  }

 private:
  std::vector<pid_t> processes_;
};

}  // namespace pop::testing
