#include "tools/course/projects.hpp"

#include <algorithm>

#include "tools/course/places.hpp"
#include "tools/course/progress.hpp"

namespace pop::course {
namespace {

struct Project {
  const char* track;
  const char* joint;      // in tools/course/projects/
  const char* displaces;  // the shipped files whose names begin so
};

const Project projects[] = {
    {"matmul", "matmul_in_the_model.cu", "matmul_"},
    {"flash", "flash_in_the_model.cpp", "pair_scores masked_softmax mix_over_"}};

bool has_one_for(const Exercises& steps, const std::string& operation) {
  return std::any_of(steps.begin(), steps.end(),
                     [&](const Exercise& step) { return step.runs_as == operation; });
}

Piece joint_of(const Project& project, const Exercises& steps) {
  Piece joint{steps.back(), ""};
  joint.exercise.id = joint.exercise.name = project.joint;
  for (const Exercise& step : steps) {
    joint.source += concat("#define YOUR_", step.runs_as, ' ', step.check, '\n');
  }
  joint.source += read_source(in_checkout(concat("tools/course/projects/", project.joint))).value();
  return joint;
}

}  // namespace

Exercises furthest_steps(Output& out, const Exercises& steps, Flavour flavour) {
  Exercises furthest;
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    if (step->runs_as.empty() || has_one_for(furthest, step->runs_as)) continue;
    const Status status = statuses({*step})[0];
    if (status == Status::failing) out.note(step->id, " does not pass yet, so it is left out.");
    if (status != Status::passed) continue;
    const std::string lack = flavour == Flavour::native ? what_the_gpu_lacks(*step) : "";
    if (lack.empty()) {
      furthest.insert(furthest.begin(), *step);
    } else {
      out.note(step->id, " is left out on this GPU: ", lack, '.');
    }
  }
  for (const Exercise& step : furthest) out.note("Your ", step.id, " does the ", step.runs_as, '.');
  return furthest;
}

bool is_displaced(const Exercise& exercise, const Exercises& furthest) {
  for (const Project& project : projects) {
    if (!is_track(furthest, project.track)) continue;
    for (const std::string& start : split(project.displaces, ' ')) {
      if (exercise.solution.find("/gpu/" + start) != std::string::npos) return true;
    }
  }
  return false;
}

std::vector<Piece> pieces_for(const Exercises& furthest) {
  std::vector<Piece> pieces;
  for (const Project& project : projects) {
    if (!is_track(furthest, project.track)) continue;
    const Exercises steps = selected(furthest, {project.track});
    pieces.push_back({steps.back(), read_answer(steps.back()).value()});
    pieces.push_back(joint_of(project, steps));
  }
  return pieces;
}

}  // namespace pop::course
