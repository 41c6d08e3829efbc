#include "common/error.hpp"
#include "tools/course/commands/commands.hpp"
#include "tools/course/progress.hpp"
#include "tools/course/speed.hpp"

namespace pop::course {
namespace {

void announce(Output& out, const Verdict& verdict, const std::string& where, uint64_t seed) {
  const std::string word =
      verdict.passed() ? out.styled(Style::good, "Passed") : out.styled(Style::bad, "Not yet");
  out.say(word, where, out.styled(Style::dim, concat(" (--seed ", seed, ')')));
  out.write(verdict.text);
  out.record("passed", verdict.passed());
  out.record("reason", verdict.reason);
  out.record("feedback", verdict.text);
  if (verdict.predicted_ms > 0) out.record("predicted_ms", verdict.predicted_ms);
}

const char* gpus_with(int architecture) {
  return architecture == 90   ? "an H100 or H200"
         : architecture == 80 ? "an A100, an RTX 30 or a later GPU"
                              : "a T4, an RTX 20 or a later GPU";
}

std::string beside(const Exercise& exercise, const Time& yours,
                   const std::optional<std::string>& solution) {
  const double ms = solution ? measured_time(exercise, *solution).ms : 0;
  return concat("With ", yours.problem, ", yours takes ", significant(yours.ms), " ms",
                ms > 0 ? concat(" and the course's ", significant(ms), " ms") : "", ".\n");
}

}  // namespace

bool check(Output& out, const Exercise& exercise, uint64_t seed, bool solution,
           const std::string& gpu) {
  const auto shipped = read_solution(exercise);
  const auto source = solution ? shipped : read_answer(exercise);
  if (!source && solution) throw InputError("this copy has no solution to ", exercise.id);
  if (!source) throw InputError(exercise.file(), " is gone: ./course reset ", exercise.id);

  out.record("id", exercise.id);
  out.record("seed", seed);
  if (budget_ms(exercise) > 0) out.record("budget_ms", budget_ms(exercise));
  out.say(out.styled(Style::bold, concat(exercise.id, ": ", exercise.title)));
  out.say(solution ? "The solution: " + exercise.solution : "Your file: " + exercise.file());
  if (exercise.architecture) {
    out.say("It is for ", architecture_of(exercise), ": ", gpus_with(exercise.architecture),
            ", or the emulator.");
    out.record("arch", architecture_of(exercise));
  }
  out.say();

  Verdict verdict = judge(exercise, *source, {seed});
  announce(out, verdict, verdict.passed() && !exercise.on_host() ? " under the checker" : "", seed);
  if (!gpu.empty() && (verdict.passed() || verdict.reason == "budget")) {
    const std::string times = exercise.time_budget > 0
                                  ? times_on(gpu, exercise, *source)
                                  : "This exercise is not about speed, so no time is predicted.\n";
    out.write(times);
    out.record("times", times);
  }
  if (verdict.passed() && !exercise.on_host() && has_gpu()) {
    out.progress("Compiling it for your GPU");
    Time time;
    Verdict on_gpu = judge_on_gpu(exercise, *source, seed, time);
    if (time.ms > 0) on_gpu.text += beside(exercise, time, solution ? std::nullopt : shipped);
    if (on_gpu.reason == "no-gpu") {
      out.write("It was not run on a GPU: " + on_gpu.text);
    } else {
      verdict = on_gpu;
      announce(out, verdict, " on your GPU", seed);
      out.record("device", "gpu");
    }
  }
  if (!solution) remember(exercise, *source, verdict.passed());
  return verdict.passed();
}

}  // namespace pop::course
