// Predicts the times of starters and solutions, and writes them to checks/STAGE/times.json.
#include <nlohmann/json.hpp>

#include "common/error.hpp"
#include "common/support/json.hpp"
#include "tools/course/commands/commands.hpp"
#include "tools/course/parallel.hpp"
#include "tools/course/places.hpp"
#include "tools/emulator/predict/gpu_spec.hpp"

namespace pop::course {

int seal_times(Output& out, const Exercises& exercises, int jobs) {
  struct Figure {
    const Exercise& exercise;
    std::string of, source;
  };
  std::vector<Figure> figures;
  for (const Exercise& exercise : exercises) {
    if (exercise.time_budget == 0) continue;
    const auto solution = read_solution(exercise);
    if (!solution) throw InputError("this copy has no solution to ", exercise.id);
    get_ready_for(exercise);
    if (!exercise.is_step()) figures.push_back({exercise, "starter", exercise.starter});
    figures.push_back({exercise, "solution", *solution});
  }
  build_whole_emulator();

  const auto verdicts = in_parallel(figures.size(), jobs, [&](size_t i) {
    const Time time =
        predicted_time(figures[i].exercise, figures[i].source, pop_emulator::default_gpu);
    return time.verdict.passed() ? Verdict{"passed", concat(time.ms)} : time.verdict;
  });
  int status = 0;
  for (size_t i = 0; i < figures.size(); ++i) {
    const Exercise& exercise = figures[i].exercise;
    out.say(exercise.id, ", the ", figures[i].of, ": ", verdicts[i].text,
            verdicts[i].passed() ? " ms" : "");
    if (!verdicts[i].passed()) {
      status = 1;
      continue;
    }
    const std::string path = in_checkout("tools/course/checks/" + exercise.stage + "/times.json");
    Json times = read_json(path).value();
    times[exercise.id][figures[i].of] = std::stod(verdicts[i].text);
    save(path, dumped(times, 2) + '\n');
  }
  return status;
}

}  // namespace pop::course
