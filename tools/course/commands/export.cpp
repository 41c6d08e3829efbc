// Writes the course as a student should get it: fresh starters, and no solutions. An autograder is
// such a copy too, so it has nothing that an answer could steal.
#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "common/error.hpp"
#include "common/support/files.hpp"
#include "common/support/json.hpp"
#include "common/support/process.hpp"
#include "tools/course/commands/autograder.hpp"
#include "tools/course/commands/commands.hpp"
#include "tools/course/places.hpp"

namespace pop::course {
namespace {

namespace fs = std::filesystem;

bool is_for_students(const std::string& file) {
  const Words parts = split(file, '/');
  if (parts[0] == ".ci" || parts[0] == ".github") return false;
  return parts.size() < 3 || (parts[1] != "exercises" && parts[1] != "solutions");
}

// A checkout may also hold builds, grades, notes and next week's exam. Git knows which files are
// the course's own.
Paths files_for_students(const Exercises& all) {
  std::string listed;
  Command git{{"/bin/sh", "-c", "git ls-files -z"}};
  git.folder = in_checkout("");
  git.output = [&](std::string_view piece) { listed += piece; };  // however long it is
  const Exit exit = run_process(git);

  Paths files;
  for (const std::string& file : split(listed, '\0')) {
    if (is_for_students(file)) files.push_back(file);
  }
  const auto has = [&](const std::string& file) {
    return std::find(files.begin(), files.end(), file) != files.end();
  };
  if (exit.status != 0 || !has("course")) {
    throw InputError(
        "export asks git for the course's files: install git, and export from a clone\n",
        exit.err.empty() ? "git tracks none here" : split(exit.err, '\n').at(0));
  }
  for (const Exercise& exercise : all) {
    const std::string check = exercise.check_file();
    if (!has(check)) throw InputError(check, " would be left out: git add it");
  }
  return files;
}

// The wrong answers quote the solutions.
std::string without_wrong_answers(const std::string& path) {
  Json entries = read_json(path).value();
  for (Json& entry : entries) entry.erase("wrong");
  return dumped(entries, 2) + '\n';
}

void write_student_copy(const fs::path& draft, const Exercises& all, const Paths& files) {
  for (const std::string& file : files) {
    if (ends_with(file, "/exercises.json")) {
      save(draft / file, without_wrong_answers(in_checkout(file)));
    } else {
      fs::create_directories((draft / file).parent_path());
      fs::copy_file(in_checkout(file), draft / file);
    }
  }
  for (const Exercise& exercise : all) save(draft / exercise.file(), exercise.starter);
}

void say_what_is_next(Output& out, const Exercises& graded, const Export& wanted) {
  out.say(wanted.folder, " holds an autograder for ", graded.size(), " exercises.");
  if (wanted.service == "gradescope") {
    out.say("Upload ", wanted.folder, "/autograder.zip, and give the assignment ", graded.size(),
            " points.");
  } else {
    out.say("Build ", wanted.folder, "/image with Docker and push it as ", wanted.image,
            ", which --image sets.\nThen copy ", wanted.folder, "/questions into your course.");
  }
  for (size_t i = 0; i < graded.size(); ++i) out.record(concat("exercises/", i), graded[i].id);
}

}  // namespace

void export_course(Output& out, const Exercises& all, const Exercises& graded,
                   const Export& wanted) {
  const std::string& folder = wanted.folder;
  if (!wanted.service.empty() && graded.empty()) {
    throw InputError("no exercise is of that stage, track and kind");
  }
  if (folder.empty()) throw InputError("name a new folder: ./course export DIR");
  const Paths files = files_for_students(all);
  for (const std::string& file : files) {
    const std::string part = file.substr(0, file.find('/'));
    if (lies_in(folder, in_checkout(part))) {
      throw InputError(folder, " lies in ", part, ", which is to be copied: name another folder");
    }
    if (!path_exists(in_checkout(file))) {
      throw InputError(file, " is missing: restore it, or git rm it");
    }
  }
  NewFolder copy(folder);
  if (!fs::is_empty(folder)) throw InputError(folder, " exists already: name a new folder");

  const std::string& draft = copy.draft();
  if (wanted.service == "gradescope") {
    write_student_copy(draft + "/course", all, files);
    write_for_gradescope(draft, graded);
  } else if (wanted.service == "prairielearn") {
    write_student_copy(draft + "/image/course", all, files);
    write_for_prairielearn(draft, graded, wanted.image);
  } else {
    write_student_copy(draft, all, files);
  }
  copy.commit();
  out.record("folder", folder);
  if (!wanted.service.empty()) return say_what_is_next(out, graded, wanted);
  out.say(folder, " holds the course with ", all.size(), " fresh exercises and no solutions/");
}

}  // namespace pop::course
