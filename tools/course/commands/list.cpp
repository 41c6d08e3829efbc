#include <algorithm>

#include "common/support/cli/table.hpp"
#include "tools/course/commands/commands.hpp"
#include "tools/course/progress.hpp"

namespace pop::course {

void list(Output& out, const Exercises& exercises) {
  const std::vector<Status> status = statuses(exercises);
  std::vector<std::vector<std::string>> rows = {{"", "Exercise", "Kind", "Task"}};
  out.record_empty_list("exercises");
  for (size_t i = 0; i < exercises.size(); ++i) {
    const Exercise& exercise = exercises[i];
    const std::string path = concat("exercises/", i, '/');
    out.record(path + "id", exercise.id);
    out.record(path + "stage", exercise.stage);
    out.record(path + "kind", exercise.kind);
    out.record(path + "file", exercise.file());
    out.record(path + "title", exercise.title);
    out.record(path + "status", to_string(status[i]));

    const char* marks[] = {"[ ]", "[!]", "[x]"};
    // With its mark in front, an id is not taken for a number and pushed to the right.
    rows.push_back({"", concat(marks[static_cast<int>(status[i])], ' ', exercise.id), exercise.kind,
                    exercise.title});
  }

  const std::vector<std::string> lines = lay_out_table(rows);
  for (size_t i = 0; i < exercises.size(); ++i) {
    if (i == 0 || exercises[i].stage != exercises[i - 1].stage) out.heading(exercises[i].stage);
    const Style style = status[i] == Status::passed ? Style::good : Style::bad;
    out.say(status[i] == Status::todo ? lines[i + 1] : out.styled(style, lines[i + 1]));
  }

  const auto passed = std::count(status.begin(), status.end(), Status::passed);
  out.record("passed", passed);
  out.say('\n', passed, " of ", exercises.size(),
          " pass. [x] passes, [!] does not yet, [ ] not begun.");
  const Exercise* next = next_exercise(exercises);
  for (size_t i = exercises.size(); i-- > 0;) {  // go on from the furthest that passes
    if (status[i] != Status::passed) continue;
    if (const Exercise* later = next_after_passing(exercises, exercises[i])) next = later;
    break;
  }
  if (next) out.say("Next: ./course watch ", next->id);
}

void say_farewell(Output& out, const Exercises& all) {
  out.say(next_exercise(all) ? "\nThat was the last. ./course list shows those that you skipped."
                             : "\nAll exercises pass.");
  out.say("Train a GPT on your kernels: ./course run 05 --mine");
}

}  // namespace pop::course
