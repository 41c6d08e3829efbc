// Says how far a long run has come: after a few seconds, and then ever less often.
#include <chrono>
#include <mutex>
#include <thread>

#include "tools/emulator/checker/budget.hpp"
#include "tools/emulator/checker/session.hpp"
#include "tools/emulator/runtime/gang.hpp"

namespace pop_emulator {
namespace {

struct Ticker {
  std::mutex mutex;
  const char* kernel = nullptr;  // null between launches
  uint64_t launches = 0, gangs = 0, blocks_each = 0;
};

Ticker& ticker() {
  static Ticker& only = *new Ticker;
  return only;
}

[[noreturn]] void tick() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  for (int seconds = 0, pause = 3;; pause = std::min(2 * pause, 30)) {
    std::this_thread::sleep_for(std::chrono::seconds(pause));
    seconds += pause;
    Ticker& now = ticker();
    const std::lock_guard lock(now.mutex);
    const std::string where =
        now.kernel ? words("launch ", now.launches, ", ", now.kernel, ", is at block ",
                           gangs_begun * now.blocks_each, " of ", now.gangs * now.blocks_each)
                   : words("the host's own code runs, after launch ", now.launches);
    fputs(words("after ", seconds, " s: ", where, "\n").c_str(), stderr);
  }
}

}  // namespace

void show_progress_of(const Launch& launch) {
  if (!is_stand_alone()) return;
  Ticker& now = ticker();
  const std::lock_guard lock(now.mutex);
  if (now.launches++ == 0) std::thread(tick).detach();
  now.kernel = launch.name;
  now.gangs = gangs_in(launch);
  now.blocks_each = blocks_per_gang(launch);
}

void show_no_progress() {
  const std::lock_guard lock(ticker().mutex);
  ticker().kernel = nullptr;
}

}  // namespace pop_emulator
