#include "common/support/host/limits.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>

#include "common/support/strings.hpp"

namespace pop {

// The folders of all cgroups that limit this process's "memory" or "cpu": its own, such as a
// container's or a Slurm job's, and those above it. Versions 1 and 2 name their files differently.
static std::vector<std::string> control_groups(const std::string& resource,
                                               const std::string& root) {
  std::vector<std::string> folders;
  std::ifstream groups(root + "/proc/self/cgroup");
  // A line is "0::/job", or in version 1 "4:cpu,cpuacct:/job".
  for (std::string number, resources, group; std::getline(groups, number, ':') &&
                                             std::getline(groups, resources, ':') &&
                                             std::getline(groups, group);) {
    std::string folder = root + "/sys/fs/cgroup";
    if (!resources.empty()) {
      if (concat(',', resources, ',').find(concat(',', resource, ',')) == std::string::npos)
        continue;
      folder += '/' + resource;
    }
    for (const std::string& step : split("./" + group, '/'))
      folders.push_back(folder += '/' + step);
  }
  return folders;
}

int64_t free_host_bytes(const std::string& root) {
  int64_t bytes = int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  std::ifstream summary(root + "/proc/meminfo");
  for (std::string word; summary >> word;) {
    if (int64_t kib = 0; word == "MemAvailable:" && summary >> kib) bytes = kib * 1024;
  }

  for (const std::string& group : control_groups("memory", root)) {
    for (const char* file : {"/memory.max", "/memory.limit_in_bytes"}) {
      if (int64_t limit = 0; std::ifstream(group + file) >> limit) bytes = std::min(bytes, limit);
    }
  }
  return bytes;
}

double cpu_quota(const std::string& root) {
  double cores = INFINITY;
  for (const std::string& group : control_groups("cpu", root)) {
    double quota = 0, period = 0;  // with no limit, the quota is "max" or -1
    if (!(std::ifstream(group + "/cpu.max") >> quota >> period)) {
      std::ifstream(group + "/cpu.cfs_quota_us") >> quota;
      std::ifstream(group + "/cpu.cfs_period_us") >> period;
    }
    if (quota > 0 && period > 0) cores = std::min(cores, quota / period);
  }
  return cores;
}

}  // namespace pop
