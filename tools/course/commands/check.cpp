#include "common/error.hpp"
#include "tools/course/commands/commands.hpp"
#include "tools/course/progress.hpp"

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
}

const char* gpus_with(int architecture) {
  return architecture == 90   ? "an H100 or H200"
         : architecture == 80 ? "an A100, an RTX 30 or a later GPU"
                              : "a T4, an RTX 20 or a later GPU";
}

}  // namespace

bool check(Output& out, const Exercise& exercise, uint64_t seed, bool solution,
           const std::string&) {
  const auto shipped = read_solution(exercise);
  const auto source = solution ? shipped : read_answer(exercise);
  if (!source && solution) throw InputError("this copy has no solution to ", exercise.id);
  if (!source) throw InputError(exercise.file(), " is gone: ./course reset ", exercise.id);

  out.record("id", exercise.id);
  out.record("seed", seed);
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
  if (verdict.passed() && !exercise.on_host() && has_gpu()) {
    out.progress("Compiling it for your GPU");
    const Verdict on_gpu = judge_on_gpu(exercise, *source, seed, solution ? std::nullopt : shipped);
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
