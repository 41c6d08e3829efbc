#include "common/host/control_groups.hpp"

#include <fstream>

#include "common/strings.hpp"

namespace pop {

std::vector<std::string> control_groups(const std::string& resource, const std::string& root) {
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

}  // namespace pop
