// Tests the exercises themselves. It reads the sealed starters, never the learner's files.
#include <cmath>
#include <cstdio>

#include "common/error.hpp"
#include "tools/course/commands/commands.hpp"
#include "tools/course/confine.hpp"
#include "tools/course/parallel.hpp"
#include "tools/course/places.hpp"
#include "tools/course/speed.hpp"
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

// The time in a verdict is the one that times.json has, within what another compiler changes.
Verdict as_sealed(const Verdict& verdict, const Exercise& exercise, double sealed_ms) {
  if (exercise.time_budget == 0 || (!verdict.passed() && verdict.reason != "budget"))
    return verdict;
  if (sealed_ms > 0 && std::abs(verdict.predicted_ms / sealed_ms - 1) <= 0.15) return verdict;
  return {"stale", concat(verdict.text, "times.json has ", sealed_ms,
                          " ms. To predict it anew: ./course prove --seal ", exercise.id, '\n')};
}

Verdict beats_its_rival_on_gpu(const Exercise& exercise, const std::string& solution,
                               uint64_t seed) {
  Time time;
  const Verdict verdict = judge_on_gpu(exercise, solution, seed, time);
  if (!verdict.passed() || exercise.time_budget == 0) return verdict;
  const auto beside_prediction = [](double ms, double predicted) {
    return concat(significant(ms), " ms (H100: ", significant(predicted), " predicted)");
  };
  std::string text =
      concat("     ", time.problem, ": ", beside_prediction(time.ms, exercise.solution_ms));
  if (exercise.kind != "tune") return {"passed", text + '\n'};

  const Rival rival = rival_of(exercise).value();
  const Time before = measured_time(rival.exercise, rival.source);
  if (!before.verdict.passed()) return {"error", "What it must beat fails. " + before.verdict.text};
  text += concat(", against ", beside_prediction(before.ms, exercise.starter_ms), '\n');
  return {time.ms > 0 && time.ms < before.ms ? "passed" : "slow", text};
}

std::optional<Claim> claim_on_gpu(Output& out, const Exercise& exercise, uint64_t seed) {
  const auto solution = read_solution(exercise);
  if (exercise.on_host() || !solution) return std::nullopt;
  if (const std::string lack = what_the_gpu_lacks(exercise); !lack.empty()) {
    out.say(exercise.id, " is not run on this GPU: ", lack);
    return std::nullopt;
  }
  get_ready_for(exercise);
  build_checks(exercise.stage, Flavour::native);
  return Claim{exercise.id + ", the solution on the GPU", "passed",
               [=] { return beats_its_rival_on_gpu(exercise, *solution, seed); }};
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
    claim("the starter", exercise.fails, [&] {
      const Verdict verdict = judge(exercise, up_to_the_end_of(exercise, exercise.starter), terms);
      return as_sealed(verdict, exercise, exercise.starter_ms);
    });

    const auto found = read_solution(exercise);
    if (!found) {
      out.say("skipped: this copy has no solutions");
      skipped = true;
      continue;
    }
    const std::string& solution = *found;
    claim("the solution", "passed", [&, solution] {
      return as_sealed(judge(exercise, solution, terms), exercise, exercise.solution_ms);
    });
    for (const WrongAnswer& answer : exercise.wrong) {
      claim(concat("a wrong answer (", answer.why, ')'), answer.fails,
            [&, solution] { return judge(exercise, altered(exercise, solution, answer), terms); });
    }
    if (!has_gpu()) continue;
    if (const auto on_gpu = claim_on_gpu(out, exercise, seed)) claims.push_back(*on_gpu);
  }
  const int status = test_claims(out, claims, jobs);
  return status == 0 && skipped ? 77 : status;
}

// Each result is also told as it comes, since a hired GPU may be taken away before the end.
int prove_on_gpu(Output& out, const Exercises& exercises, uint64_t seed, int jobs) {
  if (!has_gpu()) throw InputError("no usable GPU: see ./course doctor");
  std::vector<Claim> claims;
  for (const Exercise& exercise : exercises) {
    const auto claim = claim_on_gpu(out, exercise, seed);
    if (!claim) continue;
    claims.push_back({claim->what, claim->expected, [claim] {
                        Verdict verdict = claim->test();
                        std::fprintf(stderr, "%s: %s\n%s", claim->what.c_str(),
                                     verdict.reason.c_str(), verdict.text.c_str());
                        return verdict;
                      }});
  }
  return test_claims(out, claims, jobs);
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
