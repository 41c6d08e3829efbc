#include "tools/course/commands/gradebook.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "common/support/json.hpp"
#include "common/support/pictures/svg.hpp"
#include "common/support/strings.hpp"
#include "tools/course/places.hpp"

namespace pop::course {
namespace {

std::string as_json(const Exercises& exercises, const Student& student, uint64_t seed) {
  Json result = {{"student", student.name}, {"seed", seed}, {"exercises", Json::array()}};
  for (size_t i = 0; i < exercises.size(); ++i) {
    const Verdict& verdict = student.verdicts[i];
    result["exercises"].push_back({{"id", exercises[i].id},
                                   {"stage", exercises[i].stage},
                                   {"kind", exercises[i].kind},
                                   {"status", status_of(verdict)},
                                   {"reason", verdict.reason},
                                   {"feedback", verdict.text}});
  }
  for (const char* status : {"passed", "failed", "missing"}) result[status] = student.count(status);
  return dumped(result, 2) + '\n';
}

// To JUnit, a wrong answer is a failure and a missing one an error.
std::string as_junit(const Exercises& exercises, const Student& student, uint64_t seed) {
  using svg::escape;
  std::string xml =
      concat("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuite name=\"", escape(student.name),
             "\" tests=\"", exercises.size(), "\" failures=\"", student.count("failed"),
             "\" errors=\"", student.count("missing"),
             "\">\n  <properties><property name=\"seed\" value=\"", seed, "\"/></properties>\n");
  for (size_t i = 0; i < exercises.size(); ++i) {
    const Verdict& verdict = student.verdicts[i];
    xml += concat("  <testcase classname=\"", exercises[i].stage, "\" name=\"", exercises[i].id,
                  "\">");
    if (!verdict.passed()) {
      const char* tag = status_of(verdict) == "missing" ? "error" : "failure";
      xml += concat('<', tag, " type=\"", status_of(verdict), "\" message=\"",
                    escape(verdict.reason), "\">", escape(verdict.text), "</", tag, '>');
    }
    xml += "</testcase>\n";
  }
  return xml + "</testsuite>\n";
}

std::string as_feedback(const Exercises& exercises, const Student& student, uint64_t seed) {
  std::string text = concat(student.name, ": ", student.count("passed"), " of ", exercises.size(),
                            " passed.\nTo repeat a check: ./course check ID --seed ", seed, '\n');
  for (size_t i = 0; i < exercises.size(); ++i) {
    text += concat('\n', exercises[i].id, ": ", status_of(student.verdicts[i]), '\n',
                   student.verdicts[i].text);
  }
  return text;
}

// A spreadsheet would take a name that begins like a formula for one.
std::string as_cell(const std::string& text) {
  std::string cell = text.find_first_of("=+-@") == text.find_first_not_of(' ') ? "\"'" : "\"";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell + '"';
}

std::string as_csv(const Exercises& exercises, const std::vector<Student>& students,
                   uint64_t seed) {
  std::string csv = "student,passed,failed,missing,seed";
  for (const Exercise& exercise : exercises) csv += ',' + exercise.id;
  for (const Student& student : students) {
    csv += concat("\r\n", as_cell(student.name), ',', student.count("passed"), ',',
                  student.count("failed"), ',', student.count("missing"), ',', seed);
    for (const Verdict& verdict : student.verdicts) csv += ',' + status_of(verdict);
  }
  return csv + "\r\n";
}

}  // namespace

std::string status_of(const Verdict& verdict) {
  if (verdict.reason == "absent" || verdict.reason == "unchanged") return "missing";
  return verdict.passed() ? "passed" : "failed";
}

int Student::count(const std::string& status) const {
  const auto has_it = [&](const Verdict& verdict) { return status_of(verdict) == status; };
  return static_cast<int>(std::count_if(verdicts.begin(), verdicts.end(), has_it));
}

void write_gradebook(const std::string& folder, const Exercises& exercises,
                     const std::vector<Student>& students, uint64_t seed) {
  for (const Student& student : students) {
    const std::string own = concat(folder, '/', student.name);
    save(own + "/result.json", as_json(exercises, student, seed));
    save(own + "/junit.xml", as_junit(exercises, student, seed));
    save(own + "/feedback.txt", as_feedback(exercises, student, seed));
  }
  save(folder + "/grades.csv", as_csv(exercises, students, seed));
}

}  // namespace pop::course
