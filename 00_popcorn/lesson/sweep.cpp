#include <algorithm>

#include "00_popcorn/lesson/parts.hpp"
#include "00_popcorn/scale.hpp"
#include "common/buffer.hpp"
#include "common/random.hpp"

namespace pop::popcorn {
namespace {

// The smallest size from which the challenger is always faster, or 0 if it loses at the largest.
int64_t crossover(const Series& challenger, const Series& holder) {
  size_t i = challenger.y.size();
  while (i > 0 && challenger.y[i - 1] < holder.y[i - 1]) --i;
  return i < challenger.x.size() ? static_cast<int64_t>(challenger.x[i]) : 0;
}

void tell_crossover(Lesson& lesson, const std::string& key, const Series& gpu, const Series& cpu) {
  const int64_t n = crossover(gpu, cpu);
  lesson.record("crossover/" + key, n);
  lesson.say("  ", gpu.name, ": ",
             n > 0 ? concat("beats the tuned CPU from ", with_commas(n), " kernels of corn")
                   : concat("still loses at ", with_commas(static_cast<int64_t>(gpu.x.back()))));
}

void print_table(Lesson& lesson, const std::vector<Series>& curves) {
  std::vector<std::vector<std::string>> rows = {{"corn"}};
  for (const double n : curves[0].x) rows.push_back({with_commas(static_cast<int64_t>(n))});
  for (const Series& curve : curves) {
    rows[0].push_back(curve.name);
    for (size_t i = 0; i < curve.y.size(); ++i) rows[i + 1].push_back(fixed(curve.y[i], 4));
  }
  lesson.table(rows);
}

}  // namespace

void sweep(Lesson& lesson, const Options& options, bool with_table) {
  const bool real_gpu = lesson.gpu() && !lesson.emulated();
  if (!real_gpu && with_table) lesson.refuse({"--block-size"}, "without a GPU to time");
  std::vector<Series> curves = {{"reference CPU", {}, {}}, {"tuned CPU", {}, {}}};
  if (real_gpu) curves.insert(curves.end(), {{"GPU alone", {}, {}}, {"GPU with copies", {}, {}}});

  constexpr int64_t largest = 1 << 26;
  const std::vector<float> values = Random(lesson.context().seed()).uniforms(largest);
  for (int64_t n = 256; n <= largest; n *= 4) {
    lesson.progress(concat("timing ", with_commas(n), " kernels of corn"));
    const auto time_on = [&](Path path) {
      Context& context = *lesson.on(path);
      const Buffer corn(context, "corn", {n});
      copy(corn, view(values).slice(0, 0, n));
      Clock clock(context);
      clock.time(scaling_work(n), [&] { scale(context, corn, -1, options.block_size); }, {corn},
                 {corn});
      return clock;
    };
    std::vector<Timing> timings = {time_on(Path::cpu_plain).alone, time_on(Path::cpu_fast).alone};
    if (real_gpu) {
      const Clock clock = time_on(Path::gpu_plain);
      timings.insert(timings.end(), {clock.alone, clock.with_copies});
    }
    for (size_t i = 0; i < curves.size(); ++i) {
      curves[i].x.push_back(static_cast<double>(n));
      curves[i].y.push_back(timings[i].milliseconds);
    }
  }

  lesson.record("sweep/sizes", curves[0].x);
  for (size_t i = 0; i < curves.size(); ++i) {
    lesson.record(concat("sweep/curves/", i, "/name"), curves[i].name);
    lesson.record(concat("sweep/curves/", i, "/ms"), curves[i].y);
  }
  if (with_table) {
    lesson.heading("Milliseconds against size");
    print_table(lesson, curves);
    if (!real_gpu)
      lesson.say("  No GPU was timed. docs/00_popcorn/3-timing.md has a GPU's curves.");
  }
  if (real_gpu) {
    tell_crossover(lesson, "alone", curves[2], curves[1]);
    tell_crossover(lesson, "with_copies", curves[3], curves[1]);
  }
  lesson.show({"crossover",
               real_gpu ? "Where the GPU starts to win" : "The CPU's time against size",
               real_gpu ? "The GPU's curve is flat while the launch costs more than the work."
                        : "With a GPU, this picture also shows where its curves cross these.",
               plot({"kernels of corn", true}, {"time (ms)", true}, curves)});
}

}  // namespace pop::popcorn
