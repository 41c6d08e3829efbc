#include "tools/course/places.hpp"

#include <cstdlib>
#include <filesystem>

#include "common/support/files.hpp"
#include "pop_course_build.hpp"

namespace pop::course {

std::vector<std::string> stages() { return split(build::stages, ';'); }

std::string in_checkout(const std::string& path) { return build::checkout + ('/' + path); }
std::string in_build(const std::string& path) { return build::folder + ('/' + path); }

std::string in_workspace(const std::string& path) {
  const char* folder = std::getenv("POP_WORKSPACE");
  return folder && *folder ? folder + ('/' + path) : in_checkout(path);
}

bool lies_in(const std::string& path, const std::string& folder) {
  const auto resolved = [](const std::string& name) {
    return (std::filesystem::weakly_canonical(std::filesystem::absolute(name)) / "").string();
  };
  return starts_with(resolved(path), resolved(folder));
}

void save(const std::string& path, const std::string& text) {
  std::filesystem::create_directories(std::filesystem::absolute(path).parent_path());
  write_file(path, text);
}

}  // namespace pop::course
