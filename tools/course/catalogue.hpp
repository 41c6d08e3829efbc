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
  std::string name;              // of its file: "scale.cu"
  std::string solution;          // within the checkout; for a `write` exercise, the shipped file
  std::string starter;           // the file's text before anybody worked on it
  std::string fails;             // the reason for which the starter fails
  std::string released_starter;  // the fingerprint of that of version 0.1.0, without its spaces
  std::vector<std::string> hints;
  std::vector<WrongAnswer> wrong;

  std::string file() const { return stage + "/exercises/" + name; }
  std::string stem() const { return name.substr(0, name.rfind('.')); }
  bool on_host() const { return name.substr(name.rfind('.')) == ".cpp"; }
};

using Exercises = std::vector<Exercise>;

Exercises load_catalogue();

// These throw an InputError that says what there is. A stage is "3", "03" or its folder's name. An
// exercise is its id, or the path or name of its file.
std::string stage_named(const std::string& name);
const Exercise& exercise_named(const Exercises& all, const std::string& name);
Exercises selected(const Exercises& all,
                   const std::vector<std::string>& stages_or_ids);  // none: all

// The text of a source file, however the editor saved it. Nothing if there is no such file.
std::optional<std::string> read_source(const std::string& path);
std::optional<std::string> read_solution(const Exercise& exercise);  // a student copy has few

}  // namespace pop::course
