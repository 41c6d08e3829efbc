#include <algorithm>

#include "common/support/cli/table.hpp"
#include "tools/course/commands/commands.hpp"
#include "tools/course/progress.hpp"

namespace pop::course {
namespace {

void record(Output& out, const Exercises& exercises, const std::vector<Status>& status) {
  out.record_empty_list("exercises");
  for (size_t i = 0; i < exercises.size(); ++i) {
    const Exercise& exercise = exercises[i];
    const std::string path = concat("exercises/", i, '/');
    out.record(path + "id", exercise.id);
    out.record(path + "stage", exercise.stage);
    out.record(path + "kind", exercise.kind);
    out.record(path + "track", exercise.track);
    if (exercise.architecture) out.record(path + "arch", architecture_of(exercise));
    out.record(path + "file", exercise.file());
    out.record(path + "title", exercise.title);
    out.record(path + "status", to_string(status[i]));
  }
  out.record("passed", std::count(status.begin(), status.end(), Status::passed));
}

std::string heading_of(const Exercise& exercise) {
  if (exercise.is_step())
    return concat(exercise.stage, ", optional: the ", exercise.track, " project");
  return exercise.optional() ? exercise.stage + ", optional: the ladder" : exercise.stage;
}

void show(Output& out, const Exercises& exercises, const std::vector<Status>& status) {
  std::vector<std::vector<std::string>> rows = {{"", "Exercise", "Kind", "Task"}};
  for (size_t i = 0; i < exercises.size(); ++i) {
    const Exercise& exercise = exercises[i];
    const char* marks[] = {"[ ]", "[!]", "[x]"};
    const std::string needs = exercise.architecture ? " (" + architecture_of(exercise) + ')' : "";
    // With its mark in front, an id is not taken for a number and pushed to the right.
    rows.push_back({"", concat(marks[static_cast<int>(status[i])], ' ', exercise.id), exercise.kind,
                    exercise.title + needs});
  }

  const std::vector<std::string> lines = lay_out_table(rows);
  for (size_t i = 0; i < exercises.size(); ++i) {
    const std::string heading = heading_of(exercises[i]);
    if (i == 0 || heading != heading_of(exercises[i - 1])) out.heading(heading);
    const Style style = status[i] == Status::passed ? Style::good : Style::bad;
    out.say(status[i] == Status::todo ? lines[i + 1] : out.styled(style, lines[i + 1]));
  }
}

// "3 of 74 pass, and 0 of 40 optional ones"
std::string score(const Exercises& exercises, const std::vector<Status>& status) {
  int passed[2] = {}, all[2] = {};  // on the path, and optional
  for (size_t i = 0; i < exercises.size(); ++i) {
    ++all[exercises[i].optional()];
    passed[exercises[i].optional()] += status[i] == Status::passed;
  }
  if (all[0] == 0 || all[1] == 0) {
    return concat(passed[0] + passed[1], " of ", exercises.size(), " pass");
  }
  return concat(passed[0], " of ", all[0], " pass, and ", passed[1], " of ", all[1],
                " optional ones");
}

}  // namespace

void list(Output& out, const Exercises& exercises) {
  const std::vector<Status> status = statuses(exercises);
  record(out, exercises, status);
  show(out, exercises, status);
  out.say('\n', score(exercises, status), ". [x] passes, [!] does not yet, [ ] not begun.");

  const std::string track = is_track(exercises, "path") ? "path" : exercises.at(0).track;
  const Exercise* next = next_exercise(exercises, track);
  for (size_t i = exercises.size(); i-- > 0;) {  // go on from the furthest that passes
    if (status[i] != Status::passed || exercises[i].track != track) continue;
    if (const Exercise* later = next_after_passing(exercises, exercises[i])) next = later;
    break;
  }
  if (next) out.say("Next: ./course watch ", next->id);
}

void say_farewell(Output& out, const Exercises& all, const std::string& track) {
  const bool project = track != "path" && track != "ladder";
  if (next_exercise(all, track)) {
    out.say("\nThat was the last. ./course list shows those that you skipped.");
  } else {
    out.say("\nAll exercises of the ", track, project ? " project" : "",
            " pass. ./course list shows the others.");
  }
  out.say("Train a GPT on your kernels: ./course run 05", project ? " train" : "", " --mine");
  if (!project)
    out.say("Talk to a real model on them: ./course run 06 chat --model smollm2 --mine");
}

}  // namespace pop::course
