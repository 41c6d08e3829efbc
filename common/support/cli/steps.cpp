#include "common/support/cli/steps.hpp"

#include <algorithm>

#include "common/support/pictures/plots.hpp"

namespace pop {

Context* real_gpu(Lesson& lesson) {
  return lesson.context().on_gpu() && !lesson.emulated() ? lesson.on(Path::gpu_fast) : nullptr;
}

Timing time_steps(Context& context, int warm_steps, int timed_steps,
                  const std::function<void()>& step) {
  for (int i = 0; i < warm_steps; ++i) step();
  std::vector<double> times;
  std::vector<runtime::Event> marks;
  for (int i = 0; i < timed_steps; ++i) {
    const double start = seconds_now();
    if (context.on_gpu()) marks.push_back(runtime::record_event());
    step();
    if (context.on_gpu()) marks.push_back(runtime::record_event());
    times.push_back(1e3 * (seconds_now() - start));
  }
  for (size_t i = 0; i < marks.size(); i += 2) {
    times[i / 2] = runtime::milliseconds_between(marks[i], marks[i + 1]);
  }
  std::sort(times.begin(), times.end());
  const double median = times[times.size() / 2];
  return {median, (times[3 * times.size() / 4] - times[times.size() / 4]) / median};
}

void show_profile(Lesson& lesson, Context& context, const std::string& key,
                  const std::function<void()>& step) {
  const int steps = context.on_gpu() ? 8 : 1;
  Profile profile(context);
  for (int i = 0; i < steps; ++i) step();
  std::vector<std::vector<std::string>> table = {{"operation", "calls", "ms"}};
  std::vector<std::string> names;
  std::vector<double> times;
  for (const Profile::Entry& entry : profile.entries()) {
    if (entry.depth > 1) continue;
    const std::string name = entry.name.substr(entry.name.rfind('/') + 1);
    const double milliseconds = entry.milliseconds / steps;
    table.push_back({std::string(2 * entry.depth, ' ') + name, concat(entry.calls / steps),
                     fixed(milliseconds, 2)});
    if (entry.depth > 0) continue;
    names.push_back(name);
    times.push_back(milliseconds);
    lesson.record(concat(key, "/profile/", name), milliseconds);
  }
  lesson.heading(concat("Where that step's time goes (", key, ")"));
  lesson.table(table);
  if (!lesson.wants_pictures()) return;
  lesson.show({key + "-profile", "One training step, by operation",
               concat("Preset ", key, " on ", context.describe(), "."),
               bar_chart({"time (ms)"}, names, times)});
}

}  // namespace pop
