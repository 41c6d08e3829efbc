#include "tools/course/harness/observer.hpp"

namespace pop::course {

Observation observe(const Trial::Job& job, int, uint64_t) {
  job();
  return {};
}

std::string last_writer(const void*) { return ""; }

void find_lines_with(std::string (*)(const std::string&)) {}

}  // namespace pop::course
