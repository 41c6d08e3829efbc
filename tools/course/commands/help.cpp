// What a learner who is stuck can ask for: a hint, the solution, or a fresh start.
#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "common/error.hpp"
#include "common/support/text.hpp"
#include "tools/course/commands/commands.hpp"
#include "tools/course/places.hpp"
#include "tools/course/progress.hpp"
#include "tools/course/steps.hpp"
#include "tools/emulator/rewriter/rewrite.hpp"

namespace pop::course {
namespace {

std::string wrapped(const std::string& text, size_t width = 96) {
  std::string lines, line;
  for (const std::string& word : split(text, ' ')) {
    if (line.size() + word.size() >= width) lines += std::exchange(line, "") + '\n';
    line += (line.empty() ? "  " : " ") + word;
  }
  return lines + line;
}

std::string hints_file(const Exercise& exercise) {
  return in_workspace(".course/hints/" + exercise.id);
}

}  // namespace

void hint(Output& out, const Exercise& exercise) {
  const auto all = static_cast<long>(exercise.hints.size());
  const std::string before = read_source(hints_file(exercise)).value_or("0");
  const long shown = std::clamp(std::strtol(before.c_str(), nullptr, 10), 0L, all - 1) + 1;
  save(hints_file(exercise), concat(shown, '\n'));

  out.record("id", exercise.id);
  for (long i = 0; i < shown; ++i) {
    out.say(out.styled(Style::bold, concat("Hint ", i + 1, " of ", all, " for ", exercise.id)));
    out.say(wrapped(exercise.hints[i]));
    out.record(concat("hints/", i), exercise.hints[i]);
  }
  if (shown == all && read_solution(exercise)) {
    out.say("That is all. To see the answer: ./course solution ", exercise.id);
  }
}

void show_solution(Output& out, const Exercise& exercise) {
  const auto solution = read_solution(exercise);
  if (!solution) throw InputError("this copy has no solution to ", exercise.id);
  const std::string part = part_of(exercise, *solution);
  out.note("The solution to ", exercise.id, exercise.is_step() ? " is this part of " : " is ",
           exercise.solution, ":\n");
  out.write(part);
  out.record("id", exercise.id);
  out.record("file", exercise.solution);
  out.record("text", part);
}

void reset(Output& out, const Exercise& exercise) {
  const std::string path = in_workspace(exercise.file());
  out.record("id", exercise.id);
  if (const std::string yours =
          path_exists(path) ? pop_emulator::read_file(path) : exercise.starter;
      yours != exercise.starter) {
    const std::string kept = keep_copy(exercise, yours);
    out.say("Your version is kept as ", kept);
    out.record("kept", kept);
  }
  const std::string file = exercise.is_step() ? read_source(path).value_or("") : "";
  const std::string part = part_of(exercise, exercise.starter);
  save(path, without_spaces(file).empty() ? exercise.starter : with_part(exercise, file, part));
  std::filesystem::remove(hints_file(exercise));
  out.say(exercise.is_step() ? concat("The part for ", exercise.id, " in ") : "", exercise.file(),
          " is the starter again");
}

}  // namespace pop::course
