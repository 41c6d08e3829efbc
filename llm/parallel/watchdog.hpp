// A collective waits for ever for a rank that has frozen, or whose machine has dropped off the
// network. So each rank has a thread that ends the process when a wait has lasted too long. The
// launcher then ends the others.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <thread>

namespace pop::parallel {

class Watchdog {
 public:
  Watchdog(int rank, double limit_seconds);
  ~Watchdog();

  // Any thread may call these: it is the GPU that finishes an exchange through NCCL.
  void started() { ++started_; }
  void finished() { ++finished_; }

  // For a call that returns only when the other ranks have made theirs.
  template <class Call>
  void guard(const Call& call) {
    started();
    call();
    finished();
  }

  // A library may know that a wait can never end, and tell only if it is asked. While one lasts,
  // the watchdog's thread calls `ask`, which returns the reason or "". Null takes it back.
  void ask_for_trouble(const void* library, std::function<std::string()> ask);

 private:
  void watch(int rank, double limit_seconds);
  void end_if_in_trouble(int rank) const;

  std::atomic<uint64_t> started_{0}, finished_{0};
  std::mutex mutex_;
  std::condition_variable wake_;
  std::map<const void*, std::function<std::string()>> questions_;
  bool dismissed_ = false;
  std::thread thread_;
};

}  // namespace pop::parallel
