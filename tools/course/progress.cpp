#include "tools/course/progress.hpp"

#include <algorithm>
#include <cctype>

#include "common/support/files.hpp"
#include "tools/course/parallel.hpp"
#include "tools/course/places.hpp"
#include "tools/course/speed.hpp"
#include "tools/course/steps.hpp"
#include "tools/course/upgrade.hpp"

namespace pop::course {
namespace {

// The comment that sets the task may be reworded in a later version of the course.
std::string below_header(const std::string& text) {
  const auto next_word = [&](size_t from) {
    return std::min(text.find_first_not_of(" \t\r\n", from), text.size());
  };
  size_t at = next_word(0);
  while (text.compare(at, 2, "//") == 0) at = next_word(text.find_first_of("\r\n", at));
  return text.substr(at);
}

std::string verdict_file(const Exercise& exercise) {
  return in_workspace(".course/verdicts/" + exercise.id);
}

std::string note(const Exercise& exercise, const std::string& source, Status status) {
  const std::string check = read_source(in_checkout(exercise.check_file())).value();
  return concat(status, ' ', fingerprint(concat(source, check, budget_ms(exercise))), '\n');
}

std::optional<Status> recall(const Exercise& exercise, const std::optional<std::string>& source) {
  if (!source || is_starter(exercise, *source)) return Status::todo;
  const auto remembered = read_source(verdict_file(exercise));
  for (const Status status : {Status::passed, Status::failing}) {
    if (remembered == note(exercise, *source, status)) return status;
  }
  return std::nullopt;
}

std::vector<const Exercise*> still_to_do(const Exercises& all, const std::string& track) {
  Exercises of_track;
  for (const Exercise& exercise : all) {
    if (exercise.track == track) of_track.push_back(exercise);
  }
  const std::vector<Status> status = statuses(of_track);
  std::vector<const Exercise*> left;
  for (size_t i = 0; i < of_track.size(); ++i) {
    if (status[i] != Status::passed) left.push_back(&exercise_named(all, of_track[i].id));
  }
  return left;
}

}  // namespace

std::string to_string(Status status) {
  const char* names[] = {"todo", "failing", "passed"};
  return names[static_cast<int>(status)];
}

std::optional<std::string> read_answer(const Exercise& exercise) {
  const auto source = read_source(in_workspace(exercise.file()));
  return source ? up_to_the_end_of(exercise, upgraded(exercise, *source)) : source;
}

bool is_starter(const Exercise& exercise, const std::string& source) {
  return without_spaces(below_header(part_of(exercise, source))) ==
         without_spaces(below_header(part_of(exercise, exercise.starter)));
}

std::string without_spaces(std::string text) {
  const auto is_space = [](unsigned char c) { return std::isspace(c) != 0; };
  text.erase(std::remove_if(text.begin(), text.end(), is_space), text.end());
  return text;
}

std::string fingerprint(const std::string& text) { return concat(std::hash<std::string>()(text)); }

std::string keep_copy(const Exercise& exercise, const std::string& text) {
  std::string kept;
  for (int number = 1; kept.empty() || path_exists(in_workspace(kept)); ++number) {
    kept = concat(".course/kept/", exercise.id, '/', number, '-', exercise.name);
  }
  save(in_workspace(kept), text);
  return kept;
}

void remember(const Exercise& exercise, const std::string& source, bool passed) {
  save(verdict_file(exercise), note(exercise, source, passed ? Status::passed : Status::failing));
}

std::vector<Status> statuses(const Exercises& exercises) {
  std::vector<Status> result;
  std::vector<std::pair<size_t, std::string>> changed;
  for (const Exercise& exercise : exercises) {
    const auto source = read_answer(exercise);
    const auto status = recall(exercise, source);
    if (source && !status) {
      get_ready_for(exercise);
      changed.emplace_back(result.size(), *source);
    }
    result.push_back(status.value_or(Status::failing));
  }

  const auto verdicts = in_parallel(changed.size(), cores(), [&](size_t i) {
    return judge(exercises[changed[i].first], changed[i].second, {fresh_seed()});
  });
  for (size_t i = 0; i < changed.size(); ++i) {
    remember(exercises[changed[i].first], changed[i].second, verdicts[i].passed());
    if (verdicts[i].passed()) result[changed[i].first] = Status::passed;
  }
  return result;
}

const Exercise* next_exercise(const Exercises& all, const std::string& track,
                              const Exercise* last) {
  const Exercise* first = nullptr;
  for (const Exercise* exercise : still_to_do(all, track)) {
    if (!last || exercise > last) return exercise;
    if (!first) first = exercise;
  }
  return first;
}

const Exercise* next_after_passing(const Exercises& all, const Exercise& passed) {
  const Exercise* skipped = nullptr;
  for (const Exercise* exercise : still_to_do(all, passed.track)) {
    if (exercise > &passed) return exercise;
    if (!skipped && exercise->stage == passed.stage) skipped = exercise;
  }
  return skipped;
}

}  // namespace pop::course
