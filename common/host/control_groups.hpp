// Linux limits a group of processes, such as a container or a Slurm job. The limits of the groups
// above it hold too.
#pragma once

#include <string>
#include <vector>

namespace pop {

// The folders of all groups that limit this process's "memory" or "cpu", as /proc and /sys under
// `root` tell. The files in them have other names in version 1 of cgroups than in version 2.
std::vector<std::string> control_groups(const std::string& resource, const std::string& root);

}  // namespace pop
