#include "common/support/cli/lesson.hpp"

#include <algorithm>

#include "common/buffer.hpp"
#include "common/compare.hpp"
#include "common/support/cli/device_choice.hpp"

namespace pop {
namespace {

constexpr Path paths[] = {Path::cpu_plain, Path::cpu_fast, Path::gpu_plain, Path::gpu_fast};

std::string name_of(Path path, const Context* context) {
  const char* names[] = {"reference CPU", "tuned CPU", "plain GPU", "tuned GPU"};
  const bool rounded = context && context->type() != Type::f32;
  return concat(names[static_cast<int>(path)],
                rounded ? " in " + to_string(context->settings().precision) : "");
}

bool same_kernels(const std::vector<KernelCounts>& a, const std::vector<KernelCounts>& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](const auto& x, const auto& y) {
    return x.kernel == y.kernel && x.launches == y.launches && x.sectors == y.sectors;
  });
}

void add_predicted_rows(ForecastJob& job, const std::string& name, const Clock& clock) {
  const double alone = clock.alone.milliseconds, with_copies = clock.with_copies.milliseconds;
  if (alone == 0) return;
  job.rows.push_back(
      {with_copies > 0 ? name + ", kernel alone" : name, clock.work, alone, 0, clock.bound});
  if (with_copies == 0) return;
  const std::string bound = with_copies > 2 * alone ? "copies" : clock.bound;
  job.rows.push_back({name + ", with copies", clock.work, with_copies, 0, bound});
}

}  // namespace

std::vector<float> samples(std::initializer_list<Tensor> tensors, int64_t each_end) {
  std::vector<float> all;
  for (const Tensor& tensor : tensors) {
    const int64_t count = tensor.count(), head = std::min(count, each_end);
    const int64_t tail = std::min(count - head, each_end);
    for (const Tensor& end :
         {tensor.flat().slice(0, 0, head), tensor.flat().slice(0, count - tail, tail)}) {
      for (const float value : download(end)) all.push_back(value);
    }
  }
  return all;
}

void Clock::time(const Work& its_work, const std::function<void()>& job,
                 const std::vector<Tensor>& inputs, const std::vector<Tensor>& outputs) {
  used = true;
  work = its_work;
  if (context_.emulated()) {
    counts = emulation::count(job);
    return;
  }
  if (context_.predicted()) {
    const Prediction prediction = emulation::predict(job);
    alone.milliseconds = prediction.milliseconds;
    bound = prediction.bound;
  } else {
    alone = measure(context_, work, job);
  }
  if (!context_.on_gpu() || (inputs.empty() && outputs.empty())) return;

  const Context host;
  const auto on_host = [&](const std::vector<Tensor>& tensors) {
    std::vector<Buffer> buffers;
    for (const Tensor& tensor : tensors) {
      copy(buffers.emplace_back(host, "timing copies", tensor.shape, tensor.type), tensor);
    }
    return buffers;
  };
  const std::vector<Buffer> host_inputs = on_host(inputs), host_outputs = on_host(outputs);
  const auto round_trip = [&] {
    for (size_t i = 0; i < inputs.size(); ++i) copy(inputs[i], host_inputs[i]);
    job();
    for (size_t i = 0; i < outputs.size(); ++i) copy(host_outputs[i], outputs[i]);
  };
  with_copies = context_.predicted() ? Timing{emulation::predict(round_trip).milliseconds}
                                     : measure(context_, work, round_trip);
}

Lesson::Lesson(std::string title, OutputSettings output, const Settings& settings,
               const Settings* gpu)
    : Run(std::move(title), std::move(output), settings) {
  for (const Path path : paths) {
    if (device_of(path) == Device::gpu && !gpu) continue;
    Settings its = gpu ? *gpu : settings;
    its.device = device_of(path);
    its.kernels = kernels_of(path);
    if (path != Path::gpu_fast) its.precision = Precision::fp32;
    contexts_[static_cast<int>(path)] = std::make_unique<Context>(its);
  }
  for (const char* list : {"checks", "timings", "predictions", "recorded"}) record_empty_list(list);
}

Context* Lesson::tuned_gpu() {
  const bool real = gpu() && !gpu()->emulated() && !predicting();
  return real || ends_with(own_path(), "-ladders") ? on(Path::gpu_fast) : nullptr;
}

bool Lesson::record_check(const std::string& name, double error, double tolerance) {
  const bool passed = error <= tolerance;  // false for NaN
  const std::string path = concat("checks/", checks_++, "/");
  record(path + "name", name);
  record(path + "error", error <= 1e300 ? error : 1e300);  // JSON has no infinity
  record(path + "tolerance", tolerance);
  record(path + "passed", passed);
  if (!passed) fail();
  return passed;
}

void Lesson::say_check(bool passed, const std::string& text) {
  say("  ", passed ? styled(Style::good, "ok") : styled(Style::bad, "FAILED"), "  ", text);
}

void Lesson::check_error(const std::string& name, double error, double tolerance) {
  if (predicting()) return;
  say_check(record_check(name, error, tolerance),
            concat(name, " (error ", significant(error, 2), ", allowed ", significant(tolerance, 2),
                   ")"));
}

// Linux grants more memory than it has, and kills the program that uses it. So ask beforehand.
void Lesson::expect_room(int64_t n, int64_t bytes_each) {
  const int64_t free = reference().free_bytes();
  if (kernels_only() || n * bytes_each <= free) return;
  throw InputError("--n ", n, " needs ", in_bytes(n * bytes_each), " of the host's memory, and ",
                   in_bytes(free), " are free. Take at most ", free / bytes_each);
}

void Lesson::check(const std::string& name, int64_t terms,
                   const std::function<std::vector<float>(Context&)>& job) {
  if (predicting()) return;
  const std::vector<float> expected = job(reference());
  expect(!expected.empty(), "the check '", name, "' has nothing to compare");
  bool passed = true;
  double worst = 0;
  for (const Path path : paths) {
    Context* context = on(path);
    if (!context || path == Path::cpu_plain) continue;
    const std::vector<float> actual = job(*context);
    const Difference difference = compare(actual, expected);
    const std::string label =
        concat(name, ", ", name_of(path, context), context->emulated() ? " (emulated)" : "");
    worst = std::max(worst, difference.error);
    if (record_check(label, difference.error, tolerance(context->type(), terms))) continue;

    passed = false;
    const int64_t i = difference.index;
    say_check(false, actual.size() == expected.size()
                         ? concat(label, ": element ", i, " is ", actual[i], ", not ", expected[i])
                         : concat(label, ": ", actual.size(), " results, not ", expected.size()));
  }
  if (!passed) return;
  const char* who = emulated() ? "emulated GPU" : gpu() ? "GPU" : "tuned CPU";
  say_check(true, concat(name, ": ", who, " = reference (error ", significant(worst, 2), ")"));
}

void Lesson::time(const std::string& name, const std::function<void(Context&, Clock&)>& job) {
  std::vector<Contestant> contestants;
  for (const Path path : paths) {
    if (kernels_only() && device_of(path) == Device::cpu) continue;
    if (predicting() && path == Path::gpu_fast && !tuned_gpu()) continue;
    contestants.push_back({name_of(path, on(path)), on(path), job});
  }
  contest(name, contestants);
}

std::vector<Clock> Lesson::contest(const std::string& name,
                                   const std::vector<Contestant>& contestants) {
  std::vector<Clock> clocks;
  std::vector<TimedRow> timed;
  std::vector<CountedRow> counted;
  ForecastJob predicted{name};
  for (const auto& [contestant, context, job] : contestants) {
    Clock& clock = clocks.emplace_back(context ? *context : reference());
    if (!context || (predicting() && !context->on_gpu())) continue;
    progress(concat(name, ": ", contestant));
    job(*context, clock);
    if (!clock.used) continue;
    if (context->predicted()) {
      add_predicted_rows(predicted, contestant, clock);
    } else if (context->emulated()) {
      // Where the emulator has no tuned kernel, the fast path repeats the plain one.
      const bool repeat = contestant == name_of(Path::gpu_fast, context) && !counted.empty() &&
                          same_kernels(counted.back().kernels, clock.counts);
      if (!repeat) counted.push_back({contestant, clock.counts});
    } else if (clock.with_copies.milliseconds > 0) {
      timed.push_back({contestant + ", kernel alone", context, clock.work, clock.alone});
      timed.push_back({contestant + ", with copies", context, clock.work, clock.with_copies, true});
    } else {
      timed.push_back({contestant, context, clock.work, clock.alone});
    }
  }
  if (predicting()) {
    send_job(predicted);
    return clocks;
  }
  show_forecasts(forecast().take_before(name));
  const ForecastJob job = forecast().take(name).value_or(ForecastJob{name});
  if (!timed.empty() || !counted.empty() || !job.rows.empty()) heading(name);
  scoreboard_.show_times(job, timed);
  if (!counted.empty() && (!timed.empty() || !job.rows.empty())) say("");
  scoreboard_.show_counts(name, counted, counts_by_line);
  return clocks;
}

Forecast& Lesson::forecast() {
  forecast_.make(*this);
  return forecast_;
}

void Lesson::show_forecasts(const std::vector<ForecastJob>& jobs) {
  for (const ForecastJob& job : jobs) {
    if (job.rows.empty()) continue;
    heading(job.name);
    scoreboard_.show_times(job, {});
  }
}

void Lesson::conclude_forecast() {
  if (std::exchange(forecast_concluded_, true)) return;
  show_forecasts(forecast().take_all());
  if (!scoreboard_.predicted()) return;
  say("\nPredicted times come from a model of the ", forecast_.predicted_gpu,
      forecast_.calibrated ? "" : ", not calibrated", ". --gpu names another GPU.");
}

void Lesson::next(const std::string& chapter, const std::string& command) {
  conclude_forecast();
  say("");
  say(styled(Style::bold, "Read"), "  ", chapter);
  say(styled(Style::bold, "Next"), "  ", command);
}

void Lesson::finish() {
  if (predicting()) return;
  conclude_forecast();
  if (emulated()) {
    const int findings = emulation::findings();
    if (!record_check("findings of the emulator's checker", findings, 0)) {
      say_check(false, concat("the emulator's checker reported ", findings, " (see above)"));
    }
  }
  scoreboard_.show_roofline(*on(gpu() && !emulated() ? Path::gpu_fast : Path::cpu_fast));
  Run::finish();
}

}  // namespace pop
