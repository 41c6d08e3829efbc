#include "tools/course/catalogue.hpp"

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "common/error.hpp"
#include "common/support/json.hpp"
#include "common/support/text.hpp"
#include "common/support/utf8.hpp"
#include "tools/course/places.hpp"
#include "tools/course/steps.hpp"
#include "tools/emulator/rewriter/rewrite.hpp"
#include "tools/emulator/runner/architecture.hpp"

namespace pop::course {
namespace {

constexpr uintmax_t max_source_bytes = 1 << 20;
constexpr double usual_time_budget = 1.5;

int architecture_in(const JsonField& field) {
  if (!field) return 0;
  for (const int architecture : {75, 80, 90}) {
    if (field.text() == pop_emulator::architecture_name(architecture)) return architecture;
  }
  field.refuse("sm_75, sm_80 or sm_90a");
}

void describe_speed(Exercise& exercise, const JsonField& entry, const JsonField& times) {
  if (exercise.kind == "tune" && !exercise.on_host()) exercise.time_budget = usual_time_budget;
  if (entry["time_budget"]) exercise.time_budget = entry["time_budget"].number(1, 100);
  const JsonField sealed = times[exercise.id];
  if (sealed && sealed["starter"]) exercise.starter_ms = sealed["starter"].number(0, 1e9);
  if (sealed && sealed["solution"]) exercise.solution_ms = sealed["solution"].number(0, 1e9);
}

Exercise describe(const std::string& stage, const JsonField& entry, const JsonField& starters) {
  Exercise exercise;
  exercise.id = entry["id"].text();
  exercise.stage = stage;
  exercise.kind = entry["kind"].text();
  exercise.title = entry["title"].text();
  exercise.track = entry["track"] ? entry["track"].text() : "path";
  exercise.architecture = architecture_in(entry["arch"]);
  exercise.name = entry["file"].text();
  exercise.check =
      entry["check"] ? entry["check"].text() : exercise.name.substr(0, exercise.name.rfind('.'));
  exercise.solution = exercise.kind == "write" ? entry["shipped"].text()
                                               : concat(stage, "/solutions/", exercise.name);
  for (const JsonField& line : starters[exercise.name].items())
    exercise.starter += line.text() + '\n';
  if (entry["released_starter"]) exercise.released_starter = entry["released_starter"].text();
  if (entry["runs_as"]) exercise.runs_as = entry["runs_as"].text();
  exercise.fails = entry["fails"].text();
  for (const JsonField& hint : entry["hints"].items()) exercise.hints.push_back(hint.text());
  for (const JsonField& item : entry["wrong"].items()) {
    WrongAnswer answer{item["why"].text(), item["fails"].text(), {}};
    for (const auto& [old_text, new_text] : item["replace"].members()) {
      answer.replacements.emplace_back(old_text, new_text.text());
    }
    exercise.wrong.push_back(answer);
  }
  return exercise;
}

std::optional<std::string> find_stage(std::string name) {
  if (!name.empty() && name.back() == '/') name.pop_back();
  for (const std::string& stage : stages()) {
    if (name == stage || name == stage.substr(0, 2) || name == stage.substr(1, 1)) return stage;
  }
  return std::nullopt;
}

}  // namespace

Exercises load_catalogue() {
  Exercises all;
  for (const std::string& stage : stages()) {
    const std::string folder = in_checkout("tools/course/checks/" + stage);
    const JsonField starters = read_json(folder + "/starters.json");
    const JsonField times = read_json(folder + "/times.json");
    for (const JsonField& entry : read_json(folder + "/exercises.json").items()) {
      Exercise exercise = describe(stage, entry, starters);
      describe_speed(exercise, entry, times);
      for (Exercise& earlier : all) {
        if (earlier.name != exercise.name) continue;
        earlier.later_steps.push_back(exercise.id);
        if (earlier.runs_as != exercise.runs_as) continue;
        exercise.step_before = earlier.id;
        exercise.starter_ms = earlier.solution_ms;
      }
      all.push_back(exercise);
    }
  }
  return all;
}

std::string stage_named(const std::string& name) {
  if (const auto stage = find_stage(name)) return *stage;
  throw InputError("there is no stage '", name, "'; the stages are 00 to ", stages().back());
}

const Exercise& exercise_named(const Exercises& all, const std::string& name) {
  const std::string file = std::filesystem::path(name).filename();
  for (const Exercise& exercise : all) {
    if (name == exercise.id || file == exercise.name || name == exercise.id.substr(3)) {
      return exercise;
    }
  }
  throw InputError("there is no exercise '", name, "'; ./course list shows them");
}

bool is_track(const Exercises& all, const std::string& name) {
  return std::any_of(all.begin(), all.end(), [&](const auto& one) { return one.track == name; });
}

// Hopper's own instructions are in no later GPU.
bool suits(int gpu_architecture, const Exercise& exercise) {
  return exercise.architecture == 90 ? gpu_architecture == 90
                                     : gpu_architecture >= exercise.architecture;
}

std::string architecture_of(const Exercise& exercise) {
  return exercise.architecture ? pop_emulator::architecture_name(exercise.architecture) : "";
}

// With no names, it is all of them.
Exercises selected(const Exercises& all, const std::vector<std::string>& stages_tracks_or_ids) {
  std::vector<std::string> wanted;
  for (const std::string& name : stages_tracks_or_ids) {
    const auto stage = find_stage(name);
    wanted.push_back(stage ? *stage : is_track(all, name) ? name : exercise_named(all, name).id);
  }
  Exercises some;
  std::copy_if(all.begin(), all.end(), std::back_inserter(some), [&](const Exercise& exercise) {
    const auto matches = [&](const auto& name) {
      return name == exercise.id || name == exercise.stage || name == exercise.track;
    };
    return wanted.empty() || std::any_of(wanted.begin(), wanted.end(), matches);
  });
  return some;
}

std::optional<std::string> read_source(const std::string& path) {
  std::error_code error;
  const uintmax_t bytes = std::filesystem::file_size(path, error);
  if (error) return std::nullopt;
  if (bytes > max_source_bytes) throw InputError(path, " is larger than 1 MiB: is it source code?");
  try {
    return read_text(path);
  } catch (const InputError&) {  // a compiler does not mind a comment in an old encoding
    return utf8::mended(pop_emulator::read_file(path));
  }
}

std::optional<std::string> read_solution(const Exercise& exercise) {
  const auto text = read_source(in_checkout(exercise.solution));
  if (!text) return std::nullopt;
  std::istringstream lines(*text);
  std::string solution;
  for (std::string line; std::getline(lines, line);) {
    const bool for_the_book = line.find("// [region ") != std::string::npos ||
                              line.find("// [endregion]") != std::string::npos;
    if (!for_the_book) solution += line + '\n';
  }
  return up_to_the_end_of(exercise,
                          with_part(exercise, exercise.starter, part_of(exercise, solution)));
}

}  // namespace pop::course
