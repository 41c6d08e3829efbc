#include "common/host/memory.hpp"

#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "common/host/control_groups.hpp"

namespace pop {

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

}  // namespace pop
