#include "common/support/cli/scoreboard.hpp"

#include <algorithm>
#include <cctype>
#include <utility>

namespace pop {
namespace {

using Cells = std::vector<std::string>;

std::string as_id(const std::string& text) {
  std::string id;
  for (const unsigned char letter : text) {
    if (std::isalnum(letter)) {
      id += static_cast<char>(std::tolower(letter));
    } else if (!id.empty() && id.back() != '-') {
      id += '-';
    }
  }
  return id.erase(id.find_last_not_of('-') + 1);
}

// Work over time, so that rows with problems of different sizes can be compared.
double pace(const Work& work, double milliseconds) {
  return (work.flops > 0 ? work.flops : std::max(work.bytes, 1.0)) / milliseconds;
}

double pace(const TimedRow& row) { return pace(row.work, row.timing.milliseconds); }

std::string cell(double milliseconds) { return milliseconds > 0 ? significant(milliseconds) : ""; }

// The row of the forecast that stands for the same work as a row that a GPU has run.
const ForecastRow* twin_of(const TimedRow& row, const ForecastJob& job) {
  for (const ForecastRow& other : job.rows) {
    if (other.name == row.name && other.work.bytes == row.work.bytes &&
        other.work.flops == row.work.flops) {
      return &other;
    }
  }
  return nullptr;
}

// Leaves out the columns that have nothing but their title.
std::vector<Cells> without_empty_columns(std::vector<Cells> table) {
  for (size_t column = table[0].size(); column-- > 0;) {
    const auto filled = [&](const Cells& row) { return !row[column].empty(); };
    if (std::any_of(table.begin() + 1, table.end(), filled)) continue;
    for (Cells& row : table) row.erase(row.begin() + column);
  }
  return table;
}

std::string rate(const TimedRow& row) {
  const double seconds = row.timing.milliseconds / 1e3;
  if (row.work.flops > 4 * row.work.bytes) {  // with fewer operations, memory sets the pace
    const double giga = row.work.flops / seconds / 1e9;
    return giga < 1000 ? significant(giga) + " GFLOP/s" : significant(giga / 1e3) + " TFLOP/s";
  }
  return row.work.bytes > 0 ? significant(row.work.bytes / seconds / 1e9) + " GB/s" : "";
}

Cells count_cells(const std::string& name, const std::string& place, const Counts& counts) {
  return {name,
          place,
          with_commas(counts.sectors),
          with_commas(counts.fewest_sectors),
          with_commas(counts.bank_conflicts),
          with_commas(counts.atomics),
          with_commas(counts.barriers)};
}

}  // namespace

void Scoreboard::show_times(const ForecastJob& job, const std::vector<TimedRow>& measured) {
  if (!measured.empty()) show_measured(job, measured);
  const auto has_twin = [&](const TimedRow& row) { return twin_of(row, job) != nullptr; };
  if (std::none_of(measured.begin(), measured.end(), has_twin)) show_forecast(job, measured);
  record(job);
  if (output_.wants_pictures()) show_bars(job, measured);
}

void Scoreboard::show_measured(const ForecastJob& job, const std::vector<TimedRow>& rows) {
  std::vector<Cells> table = {{"measured", "ms", "predicted, " + forecast_.predicted_gpu,
                               "recorded, " + job.recorded_gpu, "spread", "speed-up", "rate",
                               "of the limit"}};
  const auto share_of = [](const TimedRow& row) {
    return row.with_copies ? 0 : share_of_limit(*row.context, row.work, row.timing);
  };
  for (const TimedRow& row : rows) share_of(row);  // a limit that one row raises holds for all
  for (const TimedRow& row : rows) {
    const double milliseconds = row.timing.milliseconds, speed_up = pace(row) / pace(rows[0]);
    const double share = share_of(row);
    const ForecastRow* twin = twin_of(row, job);
    table.push_back({row.name, significant(milliseconds), cell(twin ? twin->predicted : 0),
                     cell(twin ? twin->recorded : 0), fixed(100 * row.timing.spread, 0) + "%",
                     significant(speed_up) + "x", rate(row),
                     share > 0 ? significant(100 * share, 2) + "%" : ""});
    record(job.name, row, speed_up, share);

    if (row.with_copies || row.work.flops == 0 || row.work.bytes == 0) continue;
    std::vector<Series>& jobs = jobs_[row.context->on_gpu()];
    if (jobs.empty() || jobs.back().name != job.name) jobs.push_back({job.name, {}, {}});
    Series& points = jobs.back();
    points.x.push_back(row.work.flops / row.work.bytes);
    points.y.push_back(row.work.flops / milliseconds / 1e6);
    points.labels.push_back(row.name);
    if (row.context->type() != Type::f32) {
      tensor_core_limit_ = std::max(tensor_core_limit_, row.work.flops_limit);
    }
  }
  output_.table(without_empty_columns(table));
}

// Speed-ups are over the first row that was measured, or else over the first of their own column.
void Scoreboard::show_forecast(const ForecastJob& job, const std::vector<TimedRow>& measured) {
  if (job.rows.empty()) return;
  if (!measured.empty()) output_.say("");
  std::vector<Cells> table = {{"in ms", "predicted, " + forecast_.predicted_gpu, "speed-up",
                               "bound by", "recorded, " + job.recorded_gpu, "speed-up"}};
  double over_predicted = measured.empty() ? 0 : pace(measured[0]), over_recorded = over_predicted;
  for (const ForecastRow& row : job.rows) {
    const auto speed_up = [&](double milliseconds, double& over) -> std::string {
      if (milliseconds == 0) return "";
      if (over == 0) over = pace(row.work, milliseconds);
      return significant(pace(row.work, milliseconds) / over) + "x";
    };
    table.push_back({row.name, cell(row.predicted), speed_up(row.predicted, over_predicted),
                     row.bound, cell(row.recorded), speed_up(row.recorded, over_recorded)});
  }
  output_.table(without_empty_columns(table));
}

void Scoreboard::show_bars(const ForecastJob& job, const std::vector<TimedRow>& measured) {
  std::vector<std::string> names;
  std::vector<double> times;
  const auto add = [&](const std::string& name, const std::string& kind, double milliseconds) {
    if (milliseconds == 0) return;
    names.push_back(concat(name, " (", kind, ")"));
    times.push_back(milliseconds);
  };
  for (const TimedRow& row : measured) add(row.name, "measured", row.timing.milliseconds);
  for (const ForecastRow& row : job.rows) {
    add(row.name, "predicted, " + forecast_.predicted_gpu, row.predicted);
    add(row.name, "recorded, " + job.recorded_gpu, row.recorded);
  }
  if (times.size() < 2) return;
  const auto [least, most] = std::minmax_element(times.begin(), times.end());
  output_.show({"time-" + as_id(job.name), job.name, "Shorter is faster.",
                bar_chart({"time (ms)", *most > 30 * *least}, names, times)});
}

void Scoreboard::record(const ForecastJob& job) {
  for (const ForecastRow& row : job.rows) {
    const auto begin = [&](const std::string& path, const std::string& gpu, double milliseconds) {
      output_.record(path + "name", concat(job.name, ": ", row.name));
      output_.record(path + "job", job.name);
      output_.record(path + "version", row.name);
      output_.record(path + "gpu", gpu);
      output_.record(path + "ms", milliseconds);
    };
    if (row.recorded > 0) {
      begin(concat("recorded/", recorded_++, "/"), job.recorded_gpu, row.recorded);
    }
    if (row.predicted == 0) continue;
    const std::string path = concat("predictions/", predictions_++, "/");
    begin(path, forecast_.predicted_gpu, row.predicted);
    output_.record(path + "calibrated", forecast_.calibrated);
    output_.record(path + "bound", row.bound);
  }
}

void Scoreboard::record(const std::string& job, const TimedRow& row, double speed_up,
                        double share) {
  const std::string path = concat("timings/", timings_++, "/");
  output_.record(path + "name", concat(job, ": ", row.name));
  output_.record(path + "job", job);
  output_.record(path + "version", row.name);
  output_.record(path + "device", row.context->device_name());
  output_.record(path + "hardware", row.context->describe());
  output_.record(path + "ms", row.timing.milliseconds);
  output_.record(path + "spread", row.timing.spread);
  output_.record(path + "speed_up", speed_up);
  output_.record(path + "bytes", row.work.bytes);
  output_.record(path + "flops", row.work.flops);
  if (share > 0) output_.record(path + "share_of_limit", share);
}

void Scoreboard::show_counts(const std::string& job, const std::vector<CountedRow>& rows,
                             bool by_line) {
  if (rows.empty()) return;
  std::vector<Cells> table = {{"emulated", by_line ? "line" : "kernel", "sectors", "fewest",
                               "bank conflicts", "atomics", "barriers"}};
  for (const CountedRow& row : rows) {
    std::string name = row.name;  // shown on its first line only
    for (const KernelCounts& kernel : row.kernels) {
      const std::string path = concat("counts/", counts_++, "/");
      output_.record(path + "job", job);
      output_.record(path + "version", row.name);
      output_.record(path + "kernel", kernel.kernel);
      output_.record(path + "launches", kernel.launches);
      record(path, kernel);
      table.push_back(count_cells(std::exchange(name, ""), kernel.kernel, kernel));

      for (size_t i = 0; i < kernel.lines.size(); ++i) {
        const LineCounts& line = kernel.lines[i];
        const std::string line_path = concat(path, "lines/", i, "/");
        output_.record(line_path + "file", line.file);
        output_.record(line_path + "line", line.line);
        record(line_path, line);
        const std::string file = line.file.substr(line.file.rfind('/') + 1);
        if (by_line) table.push_back(count_cells("", concat("  ", file, ":", line.line), line));
      }
      if (kernel.picture.empty()) continue;
      output_.show({"accesses-" + as_id(kernel.kernel), "Who touches what in " + kernel.kernel,
                    "Recorded by the emulator, in the kernel's first block.", kernel.picture});
    }
  }
  output_.table(table);
}

void Scoreboard::record(const std::string& path, const Counts& counts) {
  output_.record(path + "sectors", counts.sectors);
  output_.record(path + "fewest_sectors", counts.fewest_sectors);
  output_.record(path + "bank_conflicts", counts.bank_conflicts);
  output_.record(path + "atomics", counts.atomics);
  output_.record(path + "barriers", counts.barriers);
}

void Scoreboard::show_roofline(Context& context) {
  const std::vector<Series>& jobs = jobs_[context.on_gpu()];
  if (jobs.empty() || !output_.wants_pictures()) return;
  output_.show({"roofline",
                "The roofline of " + (context.on_gpu() ? context.properties().name : "this CPU"),
                "Under the slope memory sets the limit; under the flat part, arithmetic. A job "
                "that fits in a cache can lie above the slope.",
                roofline(bytes_per_second_limit(context, 1e12), flops_per_second_limit(context),
                         tensor_core_limit_, jobs)});
}

}  // namespace pop
