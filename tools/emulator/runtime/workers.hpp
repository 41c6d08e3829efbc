// The other cores, for launches that are not checked.
#pragma once

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <cstdlib>
#include <functional>
#include <thread>

namespace pop_emulator {

// The workers live as long as the program, because each owns fibers and shared memory.
class Workers {
 public:
  Workers() {
    sigset_t theirs, before;  // the time limit and Ctrl-C are for the program's own threads
    sigemptyset(&theirs);
    for (const int number : {SIGALRM, SIGINT, SIGTERM}) sigaddset(&theirs, number);
    pthread_sigmask(SIG_BLOCK, &theirs, &before);
    const char* wanted = std::getenv("OMP_NUM_THREADS");
    const int cores = wanted ? std::atoi(wanted) : std::thread::hardware_concurrency();
    for (int i = 1; i < std::min(cores, 16); ++i) std::thread([this] { work(); }).detach();
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }

  // Runs the job on this core, and on every other that joins in before it returns here. Then it
  // waits for those. Only one caller at a time.
  void run(const std::function<void()>& job) {
    std::unique_lock lock(mutex_);
    job_ = &job;
    ++round_;
    lock.unlock();
    changed_.notify_all();
    job();
    lock.lock();
    job_ = nullptr;  // a worker that has not got a core yet would find nothing left to do
    changed_.wait(lock, [&] { return busy_ == 0; });
  }

 private:
  void work() {
    std::unique_lock lock(mutex_);
    for (long done = 0;;) {
      changed_.wait(lock, [&] { return job_ && round_ > done; });
      const std::function<void()>& job = *job_;
      done = round_;
      ++busy_;
      lock.unlock();
      job();
      lock.lock();
      if (--busy_ == 0) changed_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  const std::function<void()>* job_ = nullptr;
  long round_ = 0;
  int busy_ = 0;
};

}  // namespace pop_emulator
