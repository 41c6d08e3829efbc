#include "tools/course/speed.hpp"

#include "common/support/strings.hpp"
#include "tools/emulator/predict/gpu_spec.hpp"

namespace pop::course {
namespace {

// An answer that is within this multiple of the course's time may use as few SMs as it likes.
constexpr double as_good = 1.25;

std::string row(std::string name, double ms, const std::string& remark = "") {
  if (ms <= 0) return "";
  name.resize(18, ' ');
  return concat("  ", name, significant(ms), " ms", remark, '\n');
}

std::string table(const Exercise& exercise, const std::string& gpu, const Time& yours,
                  double rivals_ms, double courses_ms) {
  return concat("Predicted for the ", gpu, ", with ", yours.problem, ":\n",
                row("yours", yours.ms, ", bound by " + yours.bound),
                row(exercise.is_step() ? "the step before" : "the starter", rivals_ms),
                row("the course's", courses_ms));
}

}  // namespace

double budget_ms(const Exercise& exercise) { return exercise.time_budget * exercise.solution_ms; }

Verdict with_the_time(Verdict verdict, const Exercise& exercise, const Time& yours) {
  if (!yours.verdict.passed()) return verdict.passed() ? yours.verdict : verdict;
  const double budget = budget_ms(exercise);
  verdict.predicted_ms = yours.ms;
  verdict.text += table(exercise, "H100", yours, exercise.starter_ms, exercise.solution_ms) +
                  row("the budget", budget);

  const bool idles = yours.share_of_sms < 0.5 && yours.ms > as_good * exercise.solution_ms;
  if (budget == 0 || (yours.ms <= budget && !idles)) return verdict;
  const std::string why =
      idles ? concat("It leaves most of the GPU idle: ", fixed(100 * (1 - yours.share_of_sms), 0),
                     "% of the SMs get no block. Share the work among more blocks.")
            : yours.advice;
  return {"budget",
          concat(verdict.passed() ? "The result is right, but too slow.\n" : "", verdict.text, why,
                 '\n'),
          yours.ms};
}

std::optional<Rival> rival_of(const Exercise& exercise) {
  if (!exercise.is_step()) return Rival{exercise, exercise.starter};
  if (exercise.step_before.empty()) return std::nullopt;
  const Exercise before = exercise_named(load_catalogue(), exercise.step_before);
  const auto solution = read_solution(before);
  return solution ? std::optional(Rival{before, *solution}) : std::nullopt;
}

std::string times_on(const std::string& gpu, const Exercise& exercise, const std::string& source) {
  const pop_emulator::GpuSpec spec = pop_emulator::find_gpu(gpu);
  if (!suits(spec.architecture, exercise)) {
    return concat("The ", spec.name, " cannot run it: it needs ", architecture_of(exercise), ".\n");
  }
  const Time yours = predicted_time(exercise, source, gpu);
  if (!yours.verdict.passed()) return concat("On the ", spec.name, ": ", yours.verdict.text);
  const auto rival = rival_of(exercise);
  const auto solution = read_solution(exercise);
  return table(exercise, spec.name, yours,
               rival ? predicted_time(rival->exercise, rival->source, gpu).ms : 0,
               solution ? predicted_time(exercise, *solution, gpu).ms : 0);
}

}  // namespace pop::course
