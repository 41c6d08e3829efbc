// Checks students' files with this checkout's checks. Nothing else of a student's folder is used.
#include <algorithm>
#include <chrono>
#include <filesystem>

#include "common/error.hpp"
#include "common/support/cli/printable.hpp"
#include "common/support/utf8.hpp"
#include "tools/course/commands/commands.hpp"
#include "tools/course/commands/gradebook.hpp"
#include "tools/course/confine.hpp"
#include "tools/course/parallel.hpp"
#include "tools/course/places.hpp"
#include "tools/course/progress.hpp"
#include "tools/course/steps.hpp"
#include "tools/course/upgrade.hpp"

namespace pop::course {
namespace {

namespace fs = std::filesystem;

// A student goes by the name of their folder. Where two are the same, as in ada/course and
// bo/course, all go by more of their path.
std::vector<Student> enrol(const std::vector<std::string>& folders) {
  if (folders.empty()) throw InputError("name the students' folders: ./course grade class/*");
  std::vector<Student> students;
  std::vector<fs::path> rest;
  for (const std::string& folder : folders) {
    if (!fs::is_directory(folder)) throw InputError(folder, " is not a folder");
    const fs::path path = (fs::absolute(folder) / "").lexically_normal().parent_path();
    if (std::count(rest.begin(), rest.end(), path)) throw InputError(folder, " is named twice");
    students.push_back({"", folder, {}});
    rest.push_back(path);
  }
  for (bool alike = true; alike;) {
    std::vector<std::string> names;
    for (size_t i = 0; i < students.size(); ++i) {
      std::string& name = students[i].name;
      name = concat(printable(utf8::mended(rest[i].filename().string()), ""),
                    name.empty() ? "" : "-", name);
      rest[i] = rest[i].parent_path();
      names.push_back(name);
    }
    std::sort(names.begin(), names.end());
    const auto twin = std::adjacent_find(names.begin(), names.end());
    alike = twin != names.end();
    if (alike && twin->size() > 200) throw InputError("two folders cannot be told apart by name");
  }
  for (const Student& student : students) {
    if (student.name != "grades.csv" && student.name.size() < 256) continue;
    throw InputError(student.folder, " cannot name a folder of results: rename it");
  }
  return students;
}

int links_on_the_way_to(const std::string& folder) {
  fs::path path;
  int links = 0;
  for (const fs::path& part : fs::absolute(folder)) links += fs::is_symlink(path /= part);
  return links;
}

// You may link to a student's folder. But one that leads into another's, or into the course, is a
// link that the student made.
bool is_borrowed(const std::string& folder, Paths others) {
  for (const std::string& stage : stages()) others.push_back(in_checkout(stage));
  const int links = links_on_the_way_to(folder);
  return links > 0 && std::any_of(others.begin(), others.end(), [&](const std::string& other) {
           return lies_in(folder, other) && links_on_the_way_to(other) < links;
         });
}

Verdict examine(const Exercise& exercise, const Student& student, const Paths& the_class,
                const Terms& terms) {
  if (!terms.confined) limit_memory();
  Verdict missing{"absent", concat("There is no file ", exercise.file(), ".\n")};
  for (const std::string& place : {exercise.file(), "exercises/" + exercise.name, exercise.name}) {
    const std::string file = concat(student.folder, '/', place);
    if (!path_exists(file)) continue;
    if (!lies_in(file, student.folder) || is_borrowed(student.folder, the_class)) {
      return {"link", place + " is a link to a file outside the folder that was handed in.\n"};
    }
    const auto source = read_source(file);
    if (!source) continue;
    const std::string answer = up_to_the_end_of(exercise, upgraded(exercise, *source));
    if (!is_starter(exercise, answer)) return judge(exercise, answer, terms);
    missing = {"unchanged", place + " is still the starter.\n"};
  }
  return missing;
}

[[noreturn]] void refuse_to_grade(const std::string& why) {
  throw InputError("the answers cannot be confined here: ", why,
                   "\n--unconfined grades without that, and lets them do all that you can");
}

// If nobody passed, the fault may be ours: a compiler that needs more files than it is allowed.
void expect_confinement_to_work(const Exercise& exercise, Terms terms) {
  terms.seconds = std::max(terms.seconds, Terms().seconds);
  const Verdict verdict = in_parallel(1, 1, [&](size_t) {
    return judge(exercise, up_to_the_end_of(exercise, exercise.starter), terms);
  })[0];
  if (verdict.reason == exercise.fails) return;
  refuse_to_grade("not even a starter gets checked. " +
                  verdict.text.substr(0, verdict.text.find('\n')));
}

}  // namespace

void grade(Output& out, const Exercises& exercises, const Grading& grading) {
  std::vector<Student> students = enrol(grading.folders);
  if (exercises.empty()) throw InputError("no exercise is of that stage, track and kind");
  if (grading.unconfined && grading.unprivileged) {
    throw InputError("--unconfined and --unprivileged rule each other out");
  }
  const Terms terms{grading.seed, grading.seconds, !grading.unconfined, grading.unprivileged};
  if (terms.confined) {
    const Paths ours = {grading.out, in_checkout(""), in_build(""), fs::temp_directory_path()};
    const std::string obstacle = obstacle_to_confining(grading.folders + ours, terms);
    if (!obstacle.empty()) refuse_to_grade(obstacle);
  }
  NewFolder results(grading.out);
  if (!fs::is_empty(grading.out))
    throw InputError(grading.out, " exists already: name a new folder with --out");
  for (const Exercise& exercise : exercises) get_ready_for(exercise);
  build_whole_emulator();

  const auto start = std::chrono::steady_clock::now();
  const size_t each = exercises.size(), tasks = students.size() * each;
  const auto verdicts = in_parallel(
      tasks, grading.jobs,
      [&](size_t i) {
        return examine(exercises[i % each], students[i / each], grading.folders, terms);
      },
      [&](size_t done) { out.progress(concat("Checked ", done, " of ", tasks)); });
  for (size_t i = 0; i < tasks; ++i) {
    const std::string text = printable(utf8::mended(verdicts[i].text));  // an error may name a path
    students[i / each].verdicts.push_back({verdicts[i].reason, text});
  }
  const auto anyone = [&](const char* status) {
    return std::any_of(students.begin(), students.end(),
                       [&](const Student& one) { return one.count(status) > 0; });
  };
  if (terms.confined && anyone("failed") && !anyone("passed"))
    expect_confinement_to_work(exercises[0], terms);
  write_gradebook(results.draft(), exercises, students, grading.seed);
  results.commit();
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;

  std::vector<std::vector<std::string>> rows = {{"student", "passed", "failed", "missing"}};
  for (size_t i = 0; i < students.size(); ++i) {
    rows.push_back({students[i].name});
    out.record(concat("students/", i, "/student"), students[i].name);
    for (const char* status : {"passed", "failed", "missing"}) {
      rows.back().push_back(concat(students[i].count(status)));
      out.record(concat("students/", i, '/', status), students[i].count(status));
    }
  }
  out.table(rows);
  out.record("seed", grading.seed);
  out.record("confined", terms.confined);
  out.record("seconds", seconds.count());
  out.say('\n', tasks, " checks with seed ", grading.seed, " took ", fixed(seconds.count(), 1),
          " s. The results are in ", grading.out);
}

}  // namespace pop::course
