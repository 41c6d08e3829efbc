#include "tools/course/harness/observer.hpp"

namespace pop::course {

Observation observe(const Trial::Job& job, int, uint64_t) {
  job();
  return {};
}

std::string last_writer(const void*) { return ""; }

void predict_for(const std::string&) { throw std::logic_error("only the emulator predicts"); }
std::string prediction_of(const Trial::Job&) { return ""; }

void find_lines_with(std::string (*)(const std::string&)) {}

}  // namespace pop::course
