// How much of the host this process may use. The facts are read from /proc and /sys under `root`,
// where they exist.
#pragma once

#include <cstdint>
#include <string>

namespace pop {

// What the system could give without swapping, and no more than a container or a cluster's
// scheduler allows.
int64_t free_host_bytes(const std::string& root = "");

// The cores' worth of time that a container or a cluster's scheduler allows; infinite if none does.
double cpu_quota(const std::string& root = "");

}  // namespace pop
