#include "tools/course/steps.hpp"

#include <algorithm>

#include "common/support/strings.hpp"

namespace pop::course {
namespace {

// Where the first line that heads that step begins; the file's size if none does.
size_t start_of(const std::string& id, const std::string& file) {
  for (size_t line = 0; line < file.size();) {
    const size_t end = std::min(file.find('\n', line), file.size());
    const size_t words = std::min(file.find_first_not_of(" \t/", line), end);
    const bool comment = file.find("//", line) < words;
    if (comment && file.compare(words, id.size() + 1, id + ':') == 0) return line;
    line = end + 1;
  }
  return file.size();
}

struct Part {
  size_t start, end;

  Part(const Exercise& exercise, const std::string& file) : start(0), end(file.size()) {
    if (!exercise.is_step()) return;
    for (const std::string& later : exercise.later_steps)
      end = std::min(end, start_of(later, file));
    start = std::min(end, start_of(exercise.id, file));
  }
};

}  // namespace

std::string up_to_the_end_of(const Exercise& exercise, const std::string& file) {
  return file.substr(0, Part(exercise, file).end);
}

std::string part_of(const Exercise& exercise, const std::string& file) {
  const Part part(exercise, file);
  return file.substr(part.start, part.end - part.start);
}

std::string with_part(const Exercise& exercise, std::string file, const std::string& part) {
  const Part old(exercise, file);
  const bool line_is_open = old.start > 0 && file[old.start - 1] != '\n';
  return file.replace(old.start, old.end - old.start, concat(line_is_open ? "\n" : "", part));
}

}  // namespace pop::course
