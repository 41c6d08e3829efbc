#include "llm/parallel/watchdog.hpp"

#include <cstdio>
#include <cstdlib>

namespace pop::parallel {

// A rank that has failed by itself takes a few seconds to end the run, and knows the better reason.
constexpr double seconds_before_asking = 5;

Watchdog::Watchdog(int rank, double limit_seconds)
    : thread_(&Watchdog::watch, this, rank, limit_seconds) {}

Watchdog::~Watchdog() {
  {
    const std::lock_guard lock(mutex_);
    dismissed_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void Watchdog::ask_for_trouble(const void* library, std::function<std::string()> ask) {
  const std::lock_guard lock(mutex_);
  questions_.erase(library);
  if (ask) questions_.emplace(library, std::move(ask));
}

void Watchdog::end_if_in_trouble(int rank) const {
  for (const auto& [library, ask] : questions_) {
    const std::string trouble = ask();
    if (trouble.empty()) continue;
    std::fprintf(stderr, "Rank %d has lost the others, so the run ends. %s\n", rank,
                 trouble.c_str());
    std::_Exit(1);
  }
}

// [region watch]
// It counts its own naps and ignores the clock, so a job that is suspended as a whole survives.
void Watchdog::watch(int rank, double limit_seconds) {
  constexpr std::chrono::duration<double> nap(0.1);
  std::unique_lock lock(mutex_);
  uint64_t seen = 0;
  for (double waited = 0; waited < limit_seconds;) {
    if (wake_.wait_for(lock, nap, [this] { return dismissed_; })) return;
    const uint64_t finished = finished_;
    waited = started_ > finished && finished == seen ? waited + nap.count() : 0;
    seen = finished;
    if (waited > seconds_before_asking) end_if_in_trouble(rank);
  }
  std::fprintf(stderr,
               "Rank %d has waited %g s for the others, so the run ends. Look for a "
               "rank that died or hangs; if one is only slow, raise --rank-timeout\n",
               rank, limit_seconds);
  std::_Exit(1);  // destructors would wait for the same collective
}
// [endregion]

}  // namespace pop::parallel
