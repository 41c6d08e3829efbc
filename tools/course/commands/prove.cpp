// Tests the exercises themselves. It reads the sealed starters, never the learner's files.
#include "common/error.hpp"
#include "tools/course/commands/commands.hpp"
#include "tools/course/confine.hpp"
#include "tools/course/parallel.hpp"
#include "tools/course/places.hpp"
#include "tools/course/steps.hpp"
#include "tools/emulator/runner/scratch.hpp"

namespace pop::course {
namespace {

struct Claim {
  std::string what, expected;  // "00-scale: the starter", and the reason that it must get
  std::function<Verdict()> test;
};

std::string altered(const Exercise& exercise, const std::string& file, const WrongAnswer& answer) {
  std::string solution = part_of(exercise, file);
  for (const auto& [old_text, new_text] : answer.replacements) {
    const size_t at = solution.find(old_text);
    expect(at != std::string::npos, "the solution does not contain: ", old_text);
    solution.replace(at, old_text.size(), new_text);
  }
  return with_part(exercise, file, solution);
}

int test_claims(Output& out, const std::vector<Claim>& claims, int jobs) {
  const auto verdicts =
      in_parallel(claims.size(), jobs, [&](size_t i) { return claims[i].test(); });
  int broken = 0;
  for (size_t i = 0; i < claims.size(); ++i) {
    const bool holds = verdicts[i].reason == claims[i].expected;
    out.say(holds ? "ok   " : "BAD  ", claims[i].what, ": ", verdicts[i].reason,
            holds ? "" : ", where it should be " + claims[i].expected);
    if (!holds || claims[i].what.find("GPU") != std::string::npos) out.write(verdicts[i].text);
    broken += !holds;
  }
  out.say(claims.size() - broken, " of ", claims.size(), " claims hold");
  return broken == 0 ? 0 : 1;
}

}  // namespace

int prove(Output& out, const Exercises& exercises, uint64_t seed, int jobs) {
  Terms terms{seed};
  terms.confined =
      obstacle_to_confining({}, terms).empty();  // as in grading, where that can be done
  build_whole_emulator();
  bool skipped = false;
  std::vector<Claim> claims;
  for (const Exercise& exercise : exercises) {
    const auto claim = [&](const std::string& what, const std::string& expected, auto test) {
      claims.push_back({concat(exercise.id, ", ", what), expected, test});
    };
    get_ready_for(exercise);
    claim("the starter", exercise.fails,
          [&] { return judge(exercise, up_to_the_end_of(exercise, exercise.starter), terms); });

    const auto found = read_solution(exercise);
    if (!found) {
      out.say("skipped: this copy has no solutions");
      skipped = true;
      continue;
    }
    const std::string& solution = *found;
    claim("the solution", "passed", [&, solution] { return judge(exercise, solution, terms); });
    for (const WrongAnswer& answer : exercise.wrong) {
      claim(concat("a wrong answer (", answer.why, ')'), answer.fails,
            [&, solution] { return judge(exercise, altered(exercise, solution, answer), terms); });
    }
    if (has_gpu() && !exercise.on_host() && what_the_gpu_lacks(exercise).empty()) {
      build_checks(exercise.stage, Flavour::native);
      claim("the solution on the GPU", "passed",
            [&, solution] { return judge_on_gpu(exercise, solution, seed, std::nullopt); });
    }
  }
  const int status = test_claims(out, claims, jobs);
  return status == 0 && skipped ? 77 : status;
}

int prove_with_nvcc(Output& out, const Exercises& exercises, int jobs) {
  if (!has_nvcc()) throw InputError("this build has no nvcc: see ./course doctor");
  std::vector<Claim> claims;
  for (const Exercise& exercise : exercises) {
    if (exercise.on_host()) continue;
    const auto claim = [&](const std::string& what, const std::string& source) {
      claims.push_back({concat(exercise.id, ", ", what, " with nvcc"), "passed", [&, source] {
                          const pop_emulator::Scratch scratch;
                          const Compiled step =
                              compile(exercise, source, Flavour::native, scratch / "work", 0);
                          return Verdict{step.succeeded ? "passed" : "compile", step.messages};
                        }});
    };
    if (!exercise.later_steps.empty()) continue;  // the last step has the whole file
    claim("the starter", exercise.starter);
    const auto solution = read_source(in_checkout(exercise.solution));
    if (solution && exercise.kind != "write") claim("the solution", *solution);  // else it is built
  }
  return test_claims(out, claims, jobs);
}

}  // namespace pop::course
