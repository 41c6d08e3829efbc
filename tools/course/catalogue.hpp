// The exercises, as checks/STAGE/exercises.json describes them, in the order of the course.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace pop::course {

// A plausible answer that the check must turn down: the solution, with some text replaced.
struct WrongAnswer {
  std::string why, fails;
  std::vector<std::pair<std::string, std::string>> replacements;
};

struct Exercise {
  std::string id, stage, kind, title;
  std::string track;             // "path", the optional "ladder", or the name of a project
  int architecture = 0;          // that it needs: 75, 80 or 90. With 0, the answer decides
  std::string name;              // of its file: "scale.cu"
  std::string check;             // in checks/STAGE/, without ".cpp"
  std::string solution;          // within the checkout; for a `write` exercise, the shipped file
  std::string starter;           // the file's text before anybody worked on it
  std::string fails;             // the reason for which the starter fails
  std::string released_starter;  // the fingerprint of that of version 0.1.0, without its spaces
  std::vector<std::string> hints;
  std::vector<WrongAnswer> wrong;
  std::vector<std::string> later_steps;  // the ids of those that share its file: see steps.hpp
  std::string runs_as;                   // the model's operation that a step can do, if any

  // Of an exercise with a budget of time: see speed.hpp.
  double time_budget = 0;                  // as a multiple of the course's time
  double starter_ms = 0, solution_ms = 0;  // as predicted for the H100; 0 until they are sealed
  std::string step_before;                 // which a step must beat, as others beat their starter

  std::string file() const { return stage + "/exercises/" + name; }
  std::string check_file() const { return "tools/course/checks/" + stage + '/' + check + ".cpp"; }
  bool optional() const { return track != "path"; }
  bool is_step() const { return optional() && track != "ladder"; }
  bool on_host() const { return name.substr(name.rfind('.')) == ".cpp"; }
};

using Exercises = std::vector<Exercise>;

Exercises load_catalogue();

// These throw an InputError that says what there is. A stage is "3", "03" or its folder's name. An
// exercise is its id, or the path or name of its file. A project's file stands for its first step.
std::string stage_named(const std::string& name);
const Exercise& exercise_named(const Exercises& all, const std::string& name);
Exercises selected(const Exercises& all, const std::vector<std::string>& stages_tracks_or_ids);

bool is_track(const Exercises& all, const std::string& name);
bool suits(int gpu_architecture, const Exercise& exercise);
std::string architecture_of(const Exercise& exercise);  // "sm_80", or "" if it names none

// The text of a source file, however the editor saved it. Nothing if there is no such file.
std::optional<std::string> read_source(const std::string& path);

// A student copy has few. That of a project's step follows the starters of the steps before it.
std::optional<std::string> read_solution(const Exercise& exercise);

}  // namespace pop::course
