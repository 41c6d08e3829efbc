// Other people's work: while it lives, every core is busy.
#pragma once

#include <atomic>
#include <thread>
#include <vector>

namespace pop::testing {

class Crowd {
 public:
  Crowd() : threads_(std::thread::hardware_concurrency()) {
    for (std::thread& thread : threads_) {
      thread = std::thread([this] {
        while (!over_) {
        }
      });
    }
  }
  Crowd(const Crowd&) = delete;
  Crowd& operator=(const Crowd&) = delete;
  ~Crowd() {
    over_ = true;
    for (std::thread& thread : threads_) thread.join();
  }

 private:
  std::atomic<bool> over_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace pop::testing
