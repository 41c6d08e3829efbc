#include "common/support/host/threads.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>

#include "common/support/files.hpp"
#include "common/support/host/limits.hpp"
#include "common/support/profile.hpp"

#ifdef _OPENMP
#include <omp.h>
#endif

namespace pop {
namespace {

// How long this process's threads have been ready to run with no core to run on. Only Linux tells.
double seconds_queued() {
  double sum = 0;
  for (const std::string& thread : names_in("/proc/self/task")) {
    std::ifstream file(concat("/proc/self/task/", thread, "/schedstat"));
    if (int64_t ran = 0, queued = 0; file >> ran >> queued) sum += 1e-9 * queued;
  }
  return sum;
}

int own_threads_running() {
  int count = 0;
  for (const std::string& thread : names_in("/proc/self/task")) {
    std::string line;
    std::getline(std::ifstream(concat("/proc/self/task/", thread, "/stat")), line);
    count += line.find(") R ") != std::string::npos;
  }
  return count;
}

int other_threads_running() {
  const int own_before = own_threads_running();
  double average = 0;
  int all = 0;
  std::ifstream("/proc/loadavg") >> average >> average >> average >> all;
  return all - std::max(own_before, own_threads_running());
}

int default_threads() {
#ifdef _OPENMP
#ifdef KMP_VERSION_MAJOR  // LLVM's threads spin for 200 ms after their last loop, GCC's for a few
  if (!std::getenv("KMP_BLOCKTIME") && !std::getenv("OMP_WAIT_POLICY")) kmp_set_blocktime(5);
#endif
  const double cores = omp_get_max_threads();
  const double allowed = std::getenv("OMP_NUM_THREADS") ? cores : std::round(cpu_quota());
  return static_cast<int>(std::clamp(allowed, 1.0, cores));
#else
  return 1;
#endif
}

class Team {
 public:
  explicit Team(int threads) : full_(threads) { resize(threads, seconds_now()); }
  int full() const { return full_; }
  int size() const { return size_; }

  void pace() {
    if (full_ == 1) return;
    const double now = seconds_now();
    if (size_ < full_ && now > resized_ + pause_) return resize(full_, now);
    if (size_ == 1 || now < looked_ + between_looks_) return;

    // Any machine keeps a thread waiting now and then. Only what goes beyond that adds up.
    const double queued = seconds_queued();
    excess_ += queued - queued_ - harmless_share * (now - looked_);
    if (excess_ <= 0) excess_ = 0, calm_ = now;
    queued_ = queued;
    looked_ = now;
    between_looks_ = std::clamp(500 * (seconds_now() - now), 0.01, 0.1);
    if (excess_ < patience) return;

    // Our threads also queue behind each other, as when two wake on one core. That passes by
    // itself, so no more cores are given up than other programs could use.
    const int fewest = std::max(full_ - other_threads_running(), 1);
    if (size_ <= fewest) return resize(size_, now);

    // If the full team has only just been tried, the load is a lasting one: try less often.
    if (size_ == full_) {
      pause_ = now < resized_ + 0.5 ? std::clamp(4 * pause_, shortest_pause, longest_pause)
                                    : shortest_pause;
    }
    // A thread that shares its core with one other queues for half of the time.
    const double queuing = excess_ / (now - calm_) + harmless_share;
    resize(std::max(size_ - static_cast<int>(std::ceil(2 * queuing)), fewest), now);
  }

 private:
  static constexpr double harmless_share = 0.15;  // of one thread's time
  static constexpr double patience = 0.01, shortest_pause = 0.1, longest_pause = 3;  // seconds

  void resize(int threads, double now) {
    size_ = threads;
    resized_ = looked_ = calm_ = now;
    excess_ = 0;
    if (threads > 1) queued_ = seconds_queued();
#ifdef _OPENMP
    omp_set_num_threads(threads);
#endif
  }

  int full_, size_ = 0;
  double resized_ = 0, looked_ = 0, calm_ = 0;  // when each last happened
  double queued_ = 0, excess_ = 0;
  double between_looks_ = 0.01, pause_ = 0;
};

Team& team() {  // as in OpenMP, each of the program's own threads leads a team
  thread_local Team team(default_threads());
  return team;
}

}  // namespace

int cpu_threads() { return team().full(); }
int threads_at_work() { return team().size(); }
void pace_threads() { team().pace(); }

void set_cpu_threads([[maybe_unused]] int threads) {
#ifdef _OPENMP
  team() = Team(threads);
#endif
}

}  // namespace pop
