// Time against size, and the size from which the GPU wins.
#include <algorithm>

#include "00_popcorn/lesson/parts.hpp"
#include "00_popcorn/scale.hpp"
#include "common/buffer.hpp"
#include "common/random.hpp"

namespace pop::popcorn {
namespace {

const std::vector<double> sizes = {1 << 8,  1 << 10, 1 << 12, 1 << 14, 1 << 16,
                                   1 << 18, 1 << 20, 1 << 22, 1 << 24, 1 << 26};

// A GPU's two curves, and how they are known.
struct GpuCurves {
  std::string label;  // "predicted, H100"
  std::string key;    // of their crossovers, in the JSON object
  std::vector<double> alone = {}, with_copies = {};
  Line line = Line::dashed;
};

std::string job_of(int64_t n) { return concat(with_commas(n), " kernels of corn"); }

void time_scaling(Context& context, Clock& clock, Tensor corn, const Options& options) {
  const auto job = [&] { scale(context, corn, -1, options.block_size); };
  clock.time(scaling_work(corn.count()), job, {corn}, {corn});
}

void predict_curves(Lesson& lesson, const Options& options) {
  for (const int64_t n : sizes) {
    const auto job = [&](Context& context, Clock& clock) {
      time_scaling(context, clock, Buffer(context, "corn", {n}), options);
    };
    lesson.contest(job_of(n), {{"plain GPU", lesson.gpu(), job}});
  }
}

void add_predicted_curves(Lesson& lesson, std::vector<GpuCurves>& gpus) {
  GpuCurves curves{"predicted, " + lesson.forecast().predicted_gpu, "predicted_crossover"};
  for (const int64_t n : sizes) {
    const std::optional<ForecastJob> job = lesson.forecast().take(job_of(n));
    if (!job) return;
    lesson.record_forecast(*job);
    curves.alone.push_back(job->rows.at(0).predicted);
    curves.with_copies.push_back(job->rows.at(1).predicted);
  }
  gpus.push_back(curves);
}

void add_recorded_curves(Lesson& lesson, std::vector<GpuCurves>& gpus) {
  for (const RecordedRun& run : lesson.forecast().recorded_runs()) {
    const std::vector<JsonField> theirs = run.json["sweep"]["curves"].items();
    if (theirs.size() != 4) continue;  // two are the CPU's
    GpuCurves& curves = gpus.emplace_back(GpuCurves{"recorded, " + run.gpu, "recorded_crossover"});
    curves.line = Line::dots;
    for (const JsonField& ms : theirs[2]["ms"].items()) curves.alone.push_back(ms.number(0, 1e9));
    for (const JsonField& ms : theirs[3]["ms"].items()) {
      curves.with_copies.push_back(ms.number(0, 1e9));
    }
    return;
  }
}

// The smallest size from which the challenger is always faster, or 0 if it loses at the largest.
int64_t crossover(const std::vector<double>& challenger, const std::vector<double>& holder) {
  size_t i = sizes.size();
  while (i > 0 && challenger[i - 1] < holder[i - 1]) --i;
  return i < sizes.size() ? static_cast<int64_t>(sizes[i]) : 0;
}

void tell_crossovers(Lesson& lesson, const std::vector<GpuCurves>& gpus, const Series& cpu) {
  lesson.heading("From how much corn on does the GPU beat this tuned CPU?");
  std::vector<std::vector<std::string>> rows = {{"", "kernel alone", "with copies"}};
  for (const GpuCurves& gpu : gpus) {
    const auto tell = [&](const std::string& key, const std::vector<double>& times) {
      const int64_t n = crossover(times, cpu.y);
      lesson.record(concat(gpu.key, "/", key), n);
      return n > 0 ? with_commas(n) : "not by " + with_commas(static_cast<int64_t>(sizes.back()));
    };
    rows.push_back({gpu.label, tell("alone", gpu.alone), tell("with_copies", gpu.with_copies)});
  }
  lesson.table(rows);
}

void print_table(Lesson& lesson, const std::string& label, const std::vector<Series>& curves) {
  lesson.heading("Milliseconds against size: " + label);
  std::vector<std::vector<std::string>> rows = {{"corn"}};
  for (const int64_t n : sizes) rows.push_back({with_commas(n)});
  for (const Series& curve : curves) {
    rows[0].push_back(curve.name);
    for (size_t i = 0; i < sizes.size(); ++i) rows[i + 1].push_back(fixed(curve.y[i], 4));
  }
  lesson.table(rows);
}

std::vector<Series> as_series(const GpuCurves& gpu, const std::string& suffix = "") {
  return {{"GPU alone" + suffix, sizes, gpu.alone, gpu.line},
          {"GPU with copies" + suffix, sizes, gpu.with_copies, gpu.line}};
}

// The CPU's two curves, and a real GPU's two if there is one.
std::vector<Series> measure_curves(Lesson& lesson, const Options& options) {
  std::vector<Series> curves = {{"reference CPU", sizes, {}}, {"tuned CPU", sizes, {}}};
  const bool real_gpu = lesson.gpu() && !lesson.emulated();
  if (real_gpu)
    curves.insert(curves.end(), {{"GPU alone", sizes, {}}, {"GPU with copies", sizes, {}}});

  const std::vector<float> values = Random(lesson.context().seed()).uniforms(sizes.back());
  for (const int64_t n : sizes) {
    lesson.progress("timing " + job_of(n));
    const auto time_on = [&](Path path) {
      Context& context = *lesson.on(path);
      const Buffer corn(context, "corn", {n});
      copy(corn, view(values).slice(0, 0, n));
      Clock clock(context);
      time_scaling(context, clock, corn, options);
      return clock;
    };
    curves[0].y.push_back(time_on(Path::cpu_plain).alone.milliseconds);
    curves[1].y.push_back(time_on(Path::cpu_fast).alone.milliseconds);
    if (!real_gpu) continue;
    const Clock clock = time_on(Path::gpu_plain);
    curves[2].y.push_back(clock.alone.milliseconds);
    curves[3].y.push_back(clock.with_copies.milliseconds);
  }

  lesson.record("sweep/sizes", sizes);
  for (size_t i = 0; i < curves.size(); ++i) {
    lesson.record(concat("sweep/curves/", i, "/name"), curves[i].name);
    lesson.record(concat("sweep/curves/", i, "/ms"), curves[i].y);
  }
  return curves;
}

}  // namespace

void sweep(Lesson& lesson, const Options& options, bool with_tables) {
  if (lesson.predicting()) return predict_curves(lesson, options);
  std::vector<GpuCurves> gpus;
  add_predicted_curves(lesson, gpus);
  if (!with_tables && lesson.kernels_only()) return;
  add_recorded_curves(lesson, gpus);

  const bool real_gpu = lesson.gpu() && !lesson.emulated();
  if (!real_gpu && gpus.empty()) {
    if (with_tables) lesson.refuse({"--block-size"}, "without a GPU to time or to predict for");
    if (!with_tables && !lesson.wants_pictures()) return;
  }
  std::vector<Series> curves = measure_curves(lesson, options);
  if (with_tables) {
    print_table(lesson, "measured", curves);
    for (const GpuCurves& gpu : gpus) print_table(lesson, gpu.label, as_series(gpu));
  }
  if (real_gpu) {
    gpus.insert(gpus.begin(), {"measured", "crossover", curves[2].y, curves[3].y});
  } else {
    for (Series& curve : curves) curve.name += " (measured)";
    for (const GpuCurves& gpu : gpus) {
      for (const Series& curve : as_series(gpu, concat(" (", gpu.label, ")")))
        curves.push_back(curve);
    }
  }
  if (!gpus.empty()) tell_crossovers(lesson, gpus, curves[1]);
  lesson.show({"crossover",
               gpus.empty() ? "The CPU's time against size" : "Where the GPU starts to win",
               "A GPU's curve is flat while the launch costs more than the work.",
               plot({"kernels of corn", true}, {"time (ms)", true}, curves)});
}

}  // namespace pop::popcorn
