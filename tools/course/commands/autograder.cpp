#include "tools/course/commands/autograder.hpp"

#include <filesystem>
#include <nlohmann/json.hpp>

#include "common/error.hpp"
#include "common/random.hpp"
#include "common/support/json.hpp"
#include "common/support/pictures/svg.hpp"
#include "common/support/process.hpp"
#include "pop_course_build.hpp"
#include "tools/course/places.hpp"

namespace pop::course {
namespace {

// In seconds: each service's default for a submission, and what that leaves an answer to compile,
// and again to run. Gradescope gives half a core.
constexpr int gradescope_timeout = 600, gradescope_time_limit = 30;
constexpr int prairielearn_timeout = 30, prairielearn_time_limit = 12;

void copy_scripts(const std::string& folder, const Words& names) {
  for (const std::string& name : names) {
    std::filesystem::copy_file(in_checkout("tools/course/autograder/" + name),
                               concat(folder, '/', name));
  }
}

Json assignment_of(const Exercises& exercises) {
  Json assignment;
  for (const Exercise& exercise : exercises) {
    assignment["exercises"].push_back(
        {{"id", exercise.id}, {"stage", exercise.stage}, {"title", exercise.title}});
  }
  return assignment;
}

// PrairieLearn keeps a question's records under this, so every export gives the same.
std::string uuid_of(const Exercise& exercise) {
  std::string uuid = "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx";
  Random random(0);
  for (const unsigned char letter : exercise.id) random = random.stream(letter);
  for (size_t i = 0; i < uuid.size(); ++i) {
    if (uuid[i] == 'x') uuid[i] = "0123456789abcdef"[random.bits(i) % 16];
  }
  return uuid;
}

Json question_info(const Exercise& exercise, const std::string& image) {
  const std::string entrypoint =
      concat("/usr/bin/python3 /opt/popcorn/tools/course/autograder/grade.py prairielearn ",
             exercise.id, " --time-limit ", prairielearn_time_limit);
  return {{"uuid", uuid_of(exercise)},
          {"title", concat(exercise.id, ": ", exercise.title)},
          {"topic", exercise.stage},
          {"type", "v3"},
          {"singleVariant", true},
          {"gradingMethod", "External"},
          {"externalGradingOptions",
           {{"image", image}, {"entrypoint", entrypoint}, {"timeout", prairielearn_timeout}}}};
}

std::string question_page(const Exercise& exercise) {
  using svg::escape;
  const std::string id = escape(exercise.id), name = escape(exercise.name);
  const Words lines = {
      "<pl-question-panel>",
      concat("  <p>Do the exercise in <code>", escape(exercise.file()), "</code>, try it with"),
      concat("    <code>./course check ", id, "</code>, and upload that file.</p>"),
      concat("  <p>The starter: <pl-file-download file-name=\"", name,
             "\"></pl-file-download></p>"),
      concat("  <pl-file-upload file-names=\"", name, "\"></pl-file-upload>"),
      "</pl-question-panel>",
      "<pl-submission-panel>",
      "  <pl-external-grader-results></pl-external-grader-results>",
      "  <pl-file-preview></pl-file-preview>",
      "</pl-submission-panel>"};
  std::string page;
  for (const std::string& line : lines) page += line + '\n';
  return page;
}

}  // namespace

void write_for_gradescope(const std::string& folder, const Exercises& exercises) {
  copy_scripts(folder, {"setup.sh", "run_autograder"});
  Json assignment = assignment_of(exercises);
  for (Json& exercise : assignment["exercises"]) exercise["points"] = 1;
  assignment["timeout"] = gradescope_timeout;
  assignment["time_limit"] = gradescope_time_limit;
  save(folder + "/assignment.json", dumped(assignment, 2) + '\n');

  Command zip{{build::cmake, "-E", "tar", "cf", "autograder.zip", "--format=zip", "setup.sh",
               "run_autograder", "assignment.json", "course"}};
  zip.folder = folder;
  const Exit exit = run_process(zip);
  expect(exit.status == 0, "cannot write autograder.zip: ", exit.err);
}

void write_for_prairielearn(const std::string& folder, const Exercises& exercises,
                            const std::string& image) {
  copy_scripts(folder + "/image", {"setup.sh", "Dockerfile"});
  save(folder + "/image/assignment.json", dumped(assignment_of(exercises), 2) + '\n');
  for (const Exercise& exercise : exercises) {
    const std::string question = concat(folder, "/questions/popcorn/", exercise.id);
    save(question + "/info.json", dumped(question_info(exercise, image), 2) + '\n');
    save(question + "/question.html", question_page(exercise));
    save(question + "/clientFilesQuestion/" + exercise.name, exercise.starter);
  }
}

}  // namespace pop::course
