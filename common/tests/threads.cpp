// The tuned CPU code's threads on a machine that others use too.
#include "common/support/host/threads.hpp"

#include <cmath>
#include <filesystem>

#include "common/support/host/limits.hpp"
#include "common/support/profile.hpp"
#include "common/support/testing/crowd.hpp"
#include "common/support/testing/testing.hpp"

using namespace pop;
using namespace pop::testing;

namespace {

// Works in short loops until the team has that size, but for ten seconds at most.
bool team_comes_to(int threads) {
  for (const double end = seconds_now() + 10; seconds_now() < end;) {
    pace_threads();
    if (threads_at_work() == threads) return true;
#pragma omp parallel
    for (const double done = seconds_now() + 1e-3; seconds_now() < done;) {
    }
  }
  return false;
}

}  // namespace

TEST_CASE("threads that queue for a core give way, and come back") {
  if (!std::filesystem::exists("/proc/self/schedstat"))
    skip("this system does not tell who queues");
  const int threads = cpu_threads();
  set_cpu_threads(2);
  if (cpu_threads() < 2) skip("this build has no OpenMP");
  {
    const Crowd others;
    CHECK(team_comes_to(1));
    CHECK(cpu_threads() == 2);
  }
  CHECK(team_comes_to(2));
  set_cpu_threads(threads);
}

TEST_CASE("the CPU's quota is the least of a job's and of the groups above it") {
  const TemporaryFolder root;
  CHECK(std::isinf(cpu_quota(root.path())));

  root.write("proc/self/cgroup", "0::/job/step\n");
  root.write("sys/fs/cgroup/job/step/cpu.max", "max 100000\n");
  CHECK(std::isinf(cpu_quota(root.path())));
  root.write("sys/fs/cgroup/job/cpu.max", "250000 100000\n");
  CHECK(cpu_quota(root.path()) == 2.5);

  root.write("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/job\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  root.write("sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "25000\n");
  root.write("sys/fs/cgroup/cpu/job/cpu.cfs_period_us", "50000\n");
  CHECK(cpu_quota(root.path()) == 0.5);
}
